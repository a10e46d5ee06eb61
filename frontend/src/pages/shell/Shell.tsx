import { Avatar, Button, Group, Text } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { IconLogout } from "@tabler/icons-react";
import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import type { Middleware } from "openapi-fetch";
import { useEffect, useLayoutEffect } from "react";
import { Link, Outlet, useLocation, useNavigate } from "react-router";

import { api, signInPath, unwrap } from "../../api/client";
import { Logo } from "../../Logo";
import { Pending } from "../common/states";
import { discardUploads, useUploads } from "../upload/uploads";
import { UploadsInHeader } from "../upload/UploadsInHeader";
import css from "./shell.module.css";

export function Shell() {
  useSignInOn401();
  const user = useQuery({ queryKey: ["user"], queryFn: () => unwrap(api.GET("/api/session")) });
  const { pathname } = useLocation();
  useLayoutEffect(() => void scrollTo(0, 0), [pathname]);
  return (
    <div className={css.shell}>
      <header className={css.header}>
        <Link to="/" className={css.brand}>
          <Logo />
          Fuselabel
        </Link>
        <Link to="/" className={css.link}>
          Projects
        </Link>
        <Group ml="auto" gap="xs" wrap="nowrap">
          <UploadsInHeader />
          {user.data && <Account name={user.data.name} />}
        </Group>
      </header>
      <main className={css.main}>{user.data ? <Outlet /> : <Pending query={user} />}</main>
    </div>
  );
}

function useSignInOn401() {
  const navigate = useNavigate();
  useEffect(() => {
    const middleware: Middleware = {
      onResponse({ response }) {
        if (response.status !== 401 || location.pathname === "/signin") return;
        void navigate(signInPath(location.pathname + location.search), { replace: true });
      },
    };
    api.use(middleware);
    return () => api.eject(middleware);
  }, [navigate]);
}

function Account({ name }: { name: string }) {
  const navigate = useNavigate();
  const client = useQueryClient();
  const uploading = useUploads((all) => Object.values(all).some((upload) => upload.running));
  const signOut = useMutation({
    mutationFn: () => unwrap(api.DELETE("/api/session")),
    async onSuccess() {
      discardUploads();
      await navigate("/signin");
      client.removeQueries();
    },
    onError: ({ message }) =>
      notifications.show({ color: "red", title: "Not signed out", message }),
  });
  const leave = () => {
    if (!uploading || confirm("Signing out stops the upload. Sign out?")) signOut.mutate();
  };
  return (
    <>
      <Avatar name={name} color="iris" size={26} />
      <Text size="sm" visibleFrom="xs">
        {name}
      </Text>
      <Button
        variant="subtle"
        color="gray"
        size="xs"
        leftSection={<IconLogout size={16} />}
        onClick={leave}
      >
        Sign out
      </Button>
    </>
  );
}
