import { Button, Stack, Title } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { useState } from "react";

import { api, unwrap } from "../../api/client";
import { FormDialog, Panel } from "../common/parts";
import { userQuery, useUser } from "../common/roles";
import { useTitle } from "../common/useTitle";
import { CurrentPassword, useNewPassword } from "../shell/Entrance";
import { useChange } from "./parts";
import { Tokens } from "./Tokens";

export function AccountPage() {
  useTitle("Account");
  const { name, has_password } = useUser();
  const [changing, setChanging] = useState(false);
  return (
    <Stack maw={860} mx="auto">
      <Title size="h2">{name}</Title>
      <Panel
        title="Password"
        text={
          has_password
            ? "Changing it signs you out everywhere else. Your API tokens stay."
            : "You have none yet, and can sign in only with a link or a token."
        }
        aside={
          <Button variant="default" onClick={() => setChanging(true)}>
            {has_password ? "Change password" : "Set a password"}
          </Button>
        }
      />
      <Tokens />
      {changing && <PasswordDialog onClose={() => setChanging(false)} />}
    </Stack>
  );
}

function PasswordDialog({ onClose }: { onClose: () => void }) {
  const { name, has_password } = useUser();
  const [current, setCurrent] = useState("");
  const { password, ready, fields } = useNewPassword("New password");
  const change = useChange(userQuery.queryKey);
  const call = () => unwrap(api.PUT("/api/account/password", { body: { current, password } }));
  const onSuccess = () => {
    notifications.show({ message: "Your password is set." });
    onClose();
  };
  return (
    <FormDialog
      title="Your password"
      ready={ready && (!has_password || !!current)}
      request={change}
      onSubmit={() => change.mutate(call, { onSuccess })}
      onClose={onClose}
    >
      {/* Tells a password manager which account this is. */}
      <input hidden readOnly autoComplete="username" value={name} />
      {has_password && (
        <CurrentPassword label="Current password" value={current} onChange={setCurrent} />
      )}
      {fields}
    </FormDialog>
  );
}
