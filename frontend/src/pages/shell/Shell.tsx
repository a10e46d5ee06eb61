import { Avatar, Button, Group, Text } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { IconLogout } from "@tabler/icons-react";
import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import type { Middleware } from "openapi-fetch";
import { useEffect, useLayoutEffect } from "react";
import { Link, NavLink, Outlet, useLocation, useNavigate } from "react-router";

import { api, signInPath, unwrap } from "../../api/client";
import { Logo } from "../../Logo";
import { userQuery } from "../common/roles";
import { Pending } from "../common/states";
import { discardUploads, useUploads } from "../upload/uploads";
import { UploadsInHeader } from "../upload/UploadsInHeader";
import css from "./shell.module.css";

export function Shell() {
  useSignInOn401();
  const user = useQuery(userQuery);
  const { pathname } = useLocation();
  useLayoutEffect(() => void scrollTo(0, 0), [pathname]);
  return (
    <div className={css.shell}>
      <header className={css.header}>
        <Link to="/" className={css.brand}>
          <Logo />
          Fuselabel
        </Link>
        <NavLink to="/" className={css.link}>
          Projects
        </NavLink>
        {user.data?.is_administrator && (
          <NavLink to="/users" className={css.link}>
            Users
          </NavLink>
        )}
        <NavLink to="/docs" className={`${css.link} mantine-visible-from-xs`}>
          API
        </NavLink>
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
      <NavLink to="/account" title="Your account" className={`${css.link} ${css.account}`}>
        <Avatar name={name} color="iris" size={26} aria-hidden />
        <Text size="sm" visibleFrom="xs" truncate maw={200}>
          {name}
        </Text>
      </NavLink>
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
