import { Button, Loader } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import { Link, useLocation } from "react-router";

import { count, number } from "../common/text";
import { settled } from "./Upload";
import { useUploads } from "./uploads";

/** Leads back to the uploads that are running, or have failures, on other pages. */
export function UploadsInHeader() {
  const { pathname } = useLocation();
  return Object.entries(useUploads()).map(([id, upload]) => {
    const { running, total, failures } = upload;
    const page = `/projects/${id}`;
    if (pathname === page || !(running || failures.length)) return null;
    return (
      <Button
        key={id}
        component={Link}
        to={page}
        size="xs"
        variant="light"
        color={running ? undefined : "amber"}
        leftSection={running ? <Loader size={14} /> : <IconAlertTriangle size={15} />}
      >
        {running
          ? `Uploading ${number(settled(upload))} of ${number(total)}`
          : `${count(failures.length, "file")} not added`}
      </Button>
    );
  });
}
