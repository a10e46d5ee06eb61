import { Button } from "@mantine/core";
import { IconLock } from "@tabler/icons-react";
import { Link, Outlet } from "react-router";

import { useUser } from "./roles";
import { Empty } from "./states";

/** For someone who follows a link to a page that their role cannot use. */
export function Closed({ text, back }: { text: string; back: string }) {
  return (
    <Empty icon={IconLock} title="This page is not open to you" text={text}>
      <Button component={Link} to={back} variant="default">
        Go back
      </Button>
    </Empty>
  );
}

export function AdministratorsOnly() {
  if (useUser().is_administrator) return <Outlet />;
  return <Closed text="It is for this server’s administrators." back="/" />;
}
