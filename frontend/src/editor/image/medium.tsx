import { Popover, Slider, Text } from "@mantine/core";
import { IconSun } from "@tabler/icons-react";
import { useCallback, useEffect, useRef, useState, type ComponentProps } from "react";

import type { Medium } from "../medium";
import { Hint } from "../ui/CommandButton";
import { useCommands } from "../ui/context";
import css from "../ui/editor.module.css";
import { keymap } from "./commands";
import { ImageStage } from "./ImageStage";

export const medium: Medium = { noun: "photo", unit: "px", keymap, Surface, ViewTools: Brightness };

/** Mounts the stage, which then follows the store by itself: React takes no part in drawing. */
function Surface({ onStage }: ComponentProps<Medium["Surface"]>) {
  const { store } = useCommands();
  const zoom = useRef<HTMLSpanElement>(null);
  const mount = useCallback(
    (element: HTMLDivElement) => {
      const stage = new ImageStage(element, store, (scale) => {
        zoom.current?.replaceChildren(`${Math.round(scale * 100)}%`);
      });
      onStage(stage);
      return () => {
        stage.destroy();
        onStage(null);
      };
    },
    [store, onStage],
  );
  return (
    <>
      <div ref={mount} className={css.stage} role="application" aria-label="Image" />
      <span ref={zoom} className={css.zoom} title="Zoom" />
    </>
  );
}

function Brightness() {
  const { stage } = useCommands();
  const [percent, setPercent] = useState(100);
  useEffect(() => {
    if (stage instanceof ImageStage) stage.setBrightness(percent / 100);
  }, [stage, percent]);
  return (
    <Popover position="right" shadow="md" width={220}>
      <Hint command={{ label: "Brightness", keys: [] }} side="right">
        <Popover.Target>
          <button className={css.iconButton} aria-label="Brightness" aria-pressed={percent !== 100}>
            <IconSun size={19} stroke={1.75} />
          </button>
        </Popover.Target>
      </Hint>
      <Popover.Dropdown>
        <Text size="sm" mb={6}>
          Brightness {percent}%
        </Text>
        <Slider
          min={40}
          max={300}
          step={10}
          label={null}
          thumbLabel="Brightness in percent"
          marks={[{ value: 100 }]}
          value={percent}
          onChange={setPercent}
        />
      </Popover.Dropdown>
    </Popover>
  );
}
