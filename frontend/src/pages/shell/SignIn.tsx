import { Button, Code, Divider, Loader, Text, TextInput } from "@mantine/core";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { Navigate, useLocation, useNavigate } from "react-router";

import { api, unwrap, type Schemas } from "../../api/client";
import { Refusal } from "../common/states";
import { useTitle } from "../common/useTitle";
import { CurrentPassword, Entrance } from "./Entrance";
import { destination, tokenIn } from "./links";
import css from "./shell.module.css";

async function openSession({ body, fromLink }: { body: Schemas["SignIn"]; fromLink: boolean }) {
  try {
    await unwrap(api.POST("/api/session", { body }));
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
  const [name, setName] = useState("");
  const [password, setPassword] = useState("");
  const signIn = useMutation({ mutationFn: openSession, onSuccess: () => client.removeQueries() });
  const { mutate } = signIn;
  const linkToken = tokenIn(hash);

  useEffect(() => {
    if (!linkToken) return;
    void navigate({ pathname, search }, { replace: true });
    mutate({ body: { token: linkToken }, fromLink: true });
  }, [linkToken, pathname, search, navigate, mutate]);

  if (signIn.isSuccess) {
    const next = new URLSearchParams(search).get("next");
    return <Navigate to={destination(next, location.origin)} replace />;
  }
  if (linkToken || (signIn.isPending && signIn.variables.fromLink)) {
    return (
      <main className={css.signIn}>
        <Loader role="status" aria-label="Signing in" />
      </main>
    );
  }
  const body = typed.trim() ? { token: tokenIn(typed) ?? typed } : { name, password };
  return (
    <Entrance title="Sign in to Fuselabel" onSubmit={() => mutate({ body, fromLink: false })}>
      <TextInput
        label="Name"
        autoComplete="username"
        autoFocus
        value={name}
        onChange={(event) => setName(event.target.value)}
      />
      <CurrentPassword value={password} onChange={setPassword} />
      <Divider label="or" mb={-12} />
      <TextInput
        label="Sign-in link or token"
        autoComplete="off"
        spellCheck={false}
        classNames={{ input: css.secret }}
        value={typed}
        onChange={(event) => setTyped(event.target.value)}
      />
      <Refusal error={signIn.error} />
      <Button
        type="submit"
        disabled={!typed.trim() && !(name.trim() && password)}
        loading={signIn.isPending}
      >
        Sign in
      </Button>
      <Text size="sm" c="dimmed">
        Accounts are by invitation. If you forgot your password, ask an administrator. If you run
        this server, <Code className={css.command}>fuselabel token --link</Code> prints a link.
      </Text>
    </Entrance>
  );
}
