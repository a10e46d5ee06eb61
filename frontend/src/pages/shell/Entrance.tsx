import { PasswordInput, Stack, Title } from "@mantine/core";
import { useEffect, useState, type ReactNode } from "react";
import { useLocation, useNavigate } from "react-router";

import { Logo } from "../../Logo";
import { tokenIn } from "./links";
import css from "./shell.module.css";

interface EntranceProps {
  title: string;
  onSubmit?: () => void;
  children: ReactNode;
}

/** The card of the pages that come before signing in. */
export function Entrance({ title, onSubmit, children }: EntranceProps) {
  return (
    <main className={css.signIn}>
      <Stack
        component="form"
        className={css.signInCard}
        onSubmit={(event) => {
          event.preventDefault();
          onSubmit?.();
        }}
      >
        <Logo size={44} />
        <Title size="h2">{title}</Title>
        {children}
      </Stack>
    </main>
  );
}

/** A link's token, moved out of the address bar to where a reload still finds it. */
export function useLinkToken(): string {
  const location = useLocation();
  const navigate = useNavigate();
  const fresh = tokenIn(location.hash);
  useEffect(() => {
    if (fresh) void navigate(location.pathname, { replace: true, state: { token: fresh } });
  }, [fresh, location.pathname, navigate]);
  return fresh ?? (location.state as { token?: string } | null)?.token ?? "";
}

const MIN_PASSWORD = 10;

/** A new password, typed twice. */
export function useNewPassword(label: string) {
  const [password, setPassword] = useState("");
  const [repeated, setRepeated] = useState("");
  const differs = !password.startsWith(repeated);
  const common = { autoComplete: "new-password", maxLength: 200 };
  return {
    password,
    ready: [...password].length >= MIN_PASSWORD && repeated === password,
    fields: (
      <>
        <PasswordInput
          {...common}
          label={label}
          description={`At least ${MIN_PASSWORD} characters.`}
          value={password}
          onChange={(event) => setPassword(event.target.value)}
        />
        <PasswordInput
          {...common}
          label="The same again"
          error={differs && "The two differ."}
          value={repeated}
          onChange={(event) => setRepeated(event.target.value)}
        />
      </>
    ),
  };
}

interface PasswordProps {
  label?: string;
  value: string;
  onChange: (value: string) => void;
}

export function CurrentPassword({ label = "Password", value, onChange }: PasswordProps) {
  return (
    <PasswordInput
      label={label}
      autoComplete="current-password"
      maxLength={200}
      value={value}
      onChange={(event) => onChange(event.target.value)}
    />
  );
}
