import { Stack } from "@mantine/core";
import { NavLink, Outlet } from "react-router";

import { useProject } from "../common/queries";
import { useTitle } from "../common/useTitle";
import css from "./settings.module.css";

const SECTIONS = {
  General: ".",
  Team: "team",
  Guidelines: "guidelines",
  Classes: "classes",
  Detectors: "detectors",
  Fusion: "fusion",
  Review: "review",
  Webhooks: "webhooks",
};

export function SettingsLayout() {
  const context = useProject();
  useTitle("Settings", context.project.name);
  return (
    <div className={css.layout}>
      <nav aria-label="Settings" className={css.sections}>
        {Object.entries(SECTIONS).map(([label, path]) => (
          <NavLink key={label} to={path} end>
            {label}
          </NavLink>
        ))}
      </nav>
      <Stack>
        <Outlet context={context} />
      </Stack>
    </div>
  );
}
