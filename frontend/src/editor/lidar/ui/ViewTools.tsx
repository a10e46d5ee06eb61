import { Popover, SegmentedControl, Slider, Stack } from "@mantine/core";
import { IconDrone, IconPalette, IconRoadOff } from "@tabler/icons-react";
import { useStore } from "zustand";

import { Hint, RailButton } from "../../ui/CommandButton";
import { useCommands, useSession } from "../../ui/context";
import shared from "../../ui/editor.module.css";
import { Keys } from "../../ui/Keys";
import { LIDAR_COMMANDS, stageOf } from "../commands";
import { display, POINT_SIZES } from "../display";
import type { LidarStage } from "../LidarStage";
import { FROM_ABOVE } from "../orbit";

export function ViewTools() {
  const stage = stageOf(useCommands());
  const hideGround = useStore(display, (state) => state.hideGround);
  return (
    <>
      <RailButton command={LIDAR_COMMANDS.ground} icon={IconRoadOff} pressed={hideGround} />
      <PointLooks />
      {stage && <FromAbove stage={stage} />}
    </>
  );
}

function FromAbove({ stage }: { stage: LidarStage }) {
  const above = useStore(stage.views.state, ({ orbit }) => orbit.pitch === FROM_ABOVE);
  return <RailButton command={LIDAR_COMMANDS.fromAbove} icon={IconDrone} pressed={above} />;
}

function PointLooks() {
  const { colouring, pointSize } = useStore(display);
  const hasIntensity = useSession(({ picture }) => Boolean(picture?.scan?.intensities));
  const label = "Colour and size of the points";
  return (
    <Popover position="right" shadow="md" width={240}>
      <Hint command={{ label, keys: [] }} side="right">
        <Popover.Target>
          <button className={shared.iconButton} aria-label={label}>
            <IconPalette size={19} stroke={1.75} />
          </button>
        </Popover.Target>
      </Hint>
      <Popover.Dropdown>
        <Stack gap={4}>
          <h3 className={shared.caption}>
            Colour by <Keys chord="Y" />
          </h3>
          <SegmentedControl
            size="xs"
            mb="sm"
            value={hasIntensity ? colouring : "height"}
            data={[
              { value: "height", label: "Height" },
              { value: "intensity", label: "Intensity", disabled: !hasIntensity },
            ]}
            onChange={(value) => display.setState({ colouring: value })}
          />
          <h3 className={shared.caption}>
            Point size <Keys chord="[+]" />
          </h3>
          <Slider
            {...POINT_SIZES}
            thumbLabel="Point size in pixels"
            value={pointSize}
            onChange={(size) => display.setState({ pointSize: size })}
          />
        </Stack>
      </Popover.Dropdown>
    </Popover>
  );
}
