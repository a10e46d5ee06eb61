import { Button, Group, NumberInput, Text } from "@mantine/core";
import { IconMovie } from "@tabler/icons-react";
import { useState } from "react";

import common from "../common/common.module.css";
import { count } from "../common/text";
import { settleVideos, useWaitingVideos } from "./uploads";

const USUAL_RATE = 5;

/** Asks for the rate before any video is sent: an hour at the wrong one is 100,000 frames. */
export function WaitingVideos({ projectId }: { projectId: number }) {
  const videos = useWaitingVideos((all) => all[projectId]);
  const [rate, setRate] = useState<number | string>(USUAL_RATE);
  if (!videos?.length) return null;
  return (
    <Group
      component="form"
      aria-label="Videos"
      className={common.panel}
      py="sm"
      onSubmit={(event) => {
        event.preventDefault();
        settleVideos(projectId, Number(rate));
      }}
    >
      <IconMovie size={20} />
      <Text size="sm" flex={1}>
        <b>{videos.length === 1 ? videos[0]!.name : count(videos.length, "video")}</b> will become{" "}
        {videos.length === 1 ? "a scene" : "scenes"}. How many frames a second do you want to label?
      </Text>
      <NumberInput
        aria-label="Frames a second"
        size="xs"
        w={90}
        min={0.001}
        max={1000}
        allowedDecimalSeparators={[".", ","]}
        value={rate}
        onChange={setRate}
      />
      <Button size="xs" type="submit" disabled={!(Number(rate) > 0)}>
        Add {count(videos.length, "video")}
      </Button>
      <Button size="xs" variant="default" onClick={() => settleVideos(projectId, null)}>
        Leave out
      </Button>
    </Group>
  );
}
