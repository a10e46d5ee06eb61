import { Button, Code, Loader, PasswordInput, Stack, Text, Title } from "@mantine/core";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { Navigate, useLocation, useNavigate } from "react-router";

import { api, unwrap } from "../../api/client";
import { Logo } from "../../Logo";
import { Refusal } from "../common/states";
import { useTitle } from "../common/useTitle";
import { destination, tokenIn } from "./links";
import css from "./shell.module.css";

async function openSession({ token, fromLink }: { token: string; fromLink: boolean }) {
  try {
    await unwrap(api.POST("/api/session", { body: { token } }));
  } catch (error) {
    // An old link still leads to its page in a browser that is signed in.
    if (!fromLink || !(await api.GET("/api/session").catch(() => null))?.data) throw error;
  }
}

export function SignIn() {
  useTitle("Sign in");
  const { pathname, search, hash } = useLocation();
  const navigate = useNavigate();
  const client = useQueryClient();
  const [typed, setTyped] = useState("");
  const signIn = useMutation({ mutationFn: openSession, onSuccess: () => client.removeQueries() });
  const { mutate } = signIn;
  const linkToken = tokenIn(hash);

  useEffect(() => {
    if (!linkToken) return;
    void navigate({ pathname, search }, { replace: true });
    mutate({ token: linkToken, fromLink: true });
  }, [linkToken, pathname, search, navigate, mutate]);

  if (signIn.isSuccess) {
    const next = new URLSearchParams(search).get("next");
    return <Navigate to={destination(next, location.origin)} replace />;
  }
  return (
    <main className={css.signIn}>
      {linkToken || (signIn.isPending && signIn.variables.fromLink) ? (
        <Loader role="status" aria-label="Signing in" />
      ) : (
        <Stack
          component="form"
          className={css.signInCard}
          onSubmit={(event) => {
            event.preventDefault();
            mutate({ token: tokenIn(typed) ?? typed, fromLink: false });
          }}
        >
          <Logo size={44} />
          <Title size="h2">Sign in to Fuselabel</Title>
          <PasswordInput
            label="Sign-in link or token"
            autoFocus
            value={typed}
            onChange={(event) => setTyped(event.target.value)}
          />
          <Refusal error={signIn.error} />
          <Button type="submit" disabled={!typed.trim()} loading={signIn.isPending}>
            Sign in
          </Button>
          <Text size="sm" c="dimmed">
            The server prints a link when it starts. For a new one, run this on its machine:
          </Text>
          <Code block>fuselabel token --link</Code>
        </Stack>
      )}
    </main>
  );
}
