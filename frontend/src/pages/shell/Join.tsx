import { Anchor, Button, Loader, Text, TextInput } from "@mantine/core";
import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { useState } from "react";
import { Link, useNavigate } from "react-router";

import { api, ApiError, unwrap, type Schemas } from "../../api/client";
import { userQuery } from "../common/roles";
import { Refusal } from "../common/states";
import { useTitle } from "../common/useTitle";
import { CurrentPassword, Entrance, useLinkToken, useNewPassword } from "./Entrance";

// A used link no longer answers, so its page must not ask again.
const ONCE = { staleTime: Infinity, gcTime: 0 };

export function Join() {
  useTitle("Invitation");
  const token = useLinkToken();
  const offer = useQuery({
    ...ONCE,
    queryKey: ["invitation", token],
    queryFn: () => unwrap(api.POST("/api/invitations/preview", { body: { token } })),
  });
  const user = useQuery(userQuery);
  if (!offer.data || user.isPending) return <Unopened title="Invitation" error={offer.error} />;
  return <Accept key={token} token={token} offer={offer.data} signedIn={user.data?.name} />;
}

function Unopened({ title, error }: { title: string; error: Error | null }) {
  return (
    <Entrance title={title}>
      <Refusal error={error} />
      {error ? (
        <Button component={Link} to="/" variant="default">
          Go to Fuselabel
        </Button>
      ) : (
        <Loader role="status" aria-label="Loading" />
      )}
    </Entrance>
  );
}

/** Whatever was loaded belongs to whoever was signed in before. */
function useEnter(page: string) {
  const navigate = useNavigate();
  const client = useQueryClient();
  return async () => {
    client.removeQueries({ type: "inactive" });
    client.removeQueries(userQuery);
    await navigate(page, { replace: true });
  };
}

interface AcceptProps {
  token: string;
  offer: Schemas["InvitationPreview"];
  signedIn?: string;
}

function Accept({ token, offer, signedIn }: AcceptProps) {
  const [way, setWay] = useState<"current" | "new" | "existing">(signedIn ? "current" : "new");
  const [name, setName] = useState("");
  const [password, setPassword] = useState("");
  const chosen = useNewPassword("Choose a password");
  const accept = useMutation({
    async mutationFn() {
      if (way === "new") {
        const body = { token, name, password: chosen.password };
        return unwrap(api.POST("/api/invitations/accept", { body }));
      }
      if (way === "existing") await unwrap(api.POST("/api/session", { body: { name, password } }));
      return unwrap(api.POST("/api/invitations/join", { body: { token } }));
    },
    onSuccess: useEnter(offer.project_id === null ? "/" : `/projects/${offer.project_id}`),
    onError(error) {
      if (way === "current" && error instanceof ApiError && error.status === 401)
        setWay("existing");
    },
  });
  const ready = way === "current" || (name.trim() && (way === "new" ? chosen.ready : password));
  const other = (to: typeof way, text: string) => (
    <Anchor
      component="button"
      type="button"
      size="sm"
      onClick={() => {
        setWay(to);
        accept.reset();
      }}
    >
      {text}
    </Anchor>
  );
  return (
    <Entrance title={`Join ${offer.project ?? "Fuselabel"}`} onSubmit={() => accept.mutate()}>
      <Text size="sm" c="dimmed">
        <bdi>{offer.invited_by}</bdi> invites you as <b>{offer.role ?? "administrator"}</b>.
      </Text>
      {way !== "current" && (
        <TextInput
          label="Name"
          description={way === "new" && "You sign in with it, and your team sees it."}
          autoComplete="username"
          autoFocus
          maxLength={80}
          value={name}
          onChange={(event) => setName(event.target.value)}
        />
      )}
      {way === "new" && chosen.fields}
      {way === "existing" && <CurrentPassword value={password} onChange={setPassword} />}
      <Refusal error={accept.error} />
      <Button type="submit" disabled={!ready} loading={accept.isPending}>
        {
          { current: `Join as ${signedIn}`, new: "Create account", existing: "Sign in and join" }[
            way
          ]
        }
      </Button>
      {way !== "new" && other("new", "Create a new account")}
      {way !== "existing" &&
        other("existing", way === "new" ? "I already have an account" : "Use another account")}
    </Entrance>
  );
}

export function ResetPassword() {
  useTitle("New password");
  const token = useLinkToken();
  const account = useQuery({
    ...ONCE,
    queryKey: ["reset", token],
    queryFn: () => unwrap(api.POST("/api/password-reset/preview", { body: { token } })),
  });
  const { password, ready, fields } = useNewPassword("New password");
  const reset = useMutation({
    mutationFn: () => unwrap(api.POST("/api/password-reset", { body: { token, password } })),
    onSuccess: useEnter("/"),
  });
  if (!account.data) return <Unopened title="Set a new password" error={account.error} />;
  return (
    <Entrance title="Set a new password" onSubmit={() => reset.mutate()}>
      <TextInput label="Name" autoComplete="username" readOnly value={account.data.name} />
      {fields}
      <Refusal error={reset.error} />
      <Button type="submit" disabled={!ready} loading={reset.isPending}>
        Set password
      </Button>
    </Entrance>
  );
}
