import { Button, Group, NumberInput } from "@mantine/core";
import { useState } from "react";

import { api } from "../../api/client";
import { Panel } from "../common/parts";
import { about, useProject, useProjectChange } from "../common/queries";
import { Refusal } from "../common/states";

const MOST_PERCENT = 50;

export function BlindShare() {
  const { project } = useProject();
  const [typed, setTyped] = useState<number | string | null>(null);
  const change = useProjectChange(() => setTyped(null));
  const saved = Number((100 * project.blind_share).toFixed(2));
  const percent = Number(typed ?? saved);
  return (
    <Panel
      title="Blind frames"
      text="People tend to accept what they are shown. A random share of frames can be served with no proposals, and the insights then compare the two kinds. Each costs the full work of drawing, so keep the share small; 0 turns it off."
    >
      <Group
        component="form"
        align="end"
        onSubmit={(event) => {
          event.preventDefault();
          const request = { ...about(project.id), body: { blind_share: percent / 100 } };
          change.mutate(() => api.PATCH("/api/projects/{project_id}", request));
        }}
      >
        <NumberInput
          label="Share of frames"
          w={180}
          suffix="%"
          min={0}
          max={MOST_PERCENT}
          decimalScale={2}
          allowedDecimalSeparators={[".", ","]}
          allowNegative={false}
          value={typed ?? saved}
          onChange={setTyped}
        />
        <Button type="submit" disabled={percent === saved} loading={change.isPending}>
          Save the share
        </Button>
      </Group>
      <Refusal error={change.error} />
    </Panel>
  );
}
