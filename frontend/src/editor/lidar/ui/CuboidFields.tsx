import {
  IconArrowsLeftRight,
  IconArrowsMinimize,
  IconRotate,
  IconRuler2,
} from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useMemo, useState, type KeyboardEvent } from "react";
import { Vector3 } from "three";

import type { Command } from "../../keys";
import type { Item } from "../../model/item";
import { asCuboid, type Cuboid } from "../../model/shape";
import { CommandButton } from "../../ui/CommandButton";
import { useCommands, useSession } from "../../ui/context";
import shared from "../../ui/editor.module.css";
import { reshapeCuboids } from "../actions";
import { cloudOf } from "../Cloud";
import { LIDAR_COMMANDS } from "../commands";
import { withSize } from "../cuboids";
import { fieldText, withField, type FieldName } from "../fields";
import { classSizesQuery } from "../server";
import css from "./lidar.module.css";

const FIELDS: [FieldName, string, string][] = [
  ["length", "L", "Length in metres"],
  ["width", "W", "Width in metres"],
  ["height", "H", "Height in metres"],
  ["x", "X", "Centre's x"],
  ["y", "Y", "Centre's y"],
  ["z", "Z", "Centre's z"],
  ["yaw", "∠", "Heading in degrees"],
];

export function CuboidFields({ item }: { item: Item }) {
  // A half-typed number or a complaint about one must not pass to the next object.
  return <Fields key={item.id} item={item} />;
}

function Fields({ item }: { item: Item }) {
  const box = asCuboid(item.shape);
  const scan = useSession(({ picture }) => picture?.scan);
  const inside = useMemo(() => scan && cloudOf(scan).countInside(box), [scan, box]);
  const [complaint, setComplaint] = useState<string | null>(null);
  const usualSize = useUsualSize(item);
  const long = FIELDS.some(([name]) => fieldText(box, name).length > 7);
  return (
    <div role="group" aria-label="Box">
      <h3 className={shared.caption}>
        Box
        {typeof inside === "number" && (
          <span>
            {inside.toLocaleString()} {inside === 1 ? "point" : "points"} inside
          </span>
        )}
      </h3>
      <div className={css.fields} data-long={long}>
        {FIELDS.map(([name, sign, label]) => (
          <label key={name} title={label}>
            <span aria-hidden>{sign}</span>
            <Field box={box} name={name} label={label} onComplaint={setComplaint} />
          </label>
        ))}
        <span className={css.boxButtons}>
          <CommandButton command={LIDAR_COMMANDS.flip} icon={IconArrowsLeftRight} />
          <CommandButton command={LIDAR_COMMANDS.quarterTurn} icon={IconRotate} />
          <CommandButton command={LIDAR_COMMANDS.shrink} icon={IconArrowsMinimize} />
          {usualSize && <CommandButton command={usualSize} icon={IconRuler2} />}
        </span>
      </div>
      {complaint && (
        <p className={css.complaint} role="alert">
          {complaint}
        </p>
      )}
    </div>
  );
}

/** For an object of which the sensor sees only a part. */
function useUsualSize({ classId }: Item): Command | null {
  const { projectId } = useCommands().session;
  const scan = useSession(({ picture }) => picture?.scan);
  const size = useQuery(classSizesQuery(projectId)).data?.find(
    (one) => one.class_id === classId,
  )?.size;
  if (!size) return null;
  const resize = (box: Cuboid) =>
    withSize(box, new Vector3(...size), scan ? cloudOf(scan).survey.sensor : null);
  return {
    label: `Use the class's usual size, ${size.map((side) => side.toFixed(1)).join(" × ")} m`,
    keys: [],
    run: ({ store }) => reshapeCuboids(store, "resizing", resize),
  };
}

interface FieldProps {
  box: Cuboid;
  name: FieldName;
  label: string;
  onComplaint: (complaint: string | null) => void;
}

/** Takes effect on Enter or on leaving, so that the box does not leap about with every digit. */
function Field({ box, name, label, onComplaint }: FieldProps) {
  const { store } = useCommands();
  const [typed, setTyped] = useState<string | null>(null);
  const apply = (text: string | null, run: string | null = null) => {
    if (text === null) return;
    setTyped(null);
    const result = withField(box, name, text);
    onComplaint(typeof result === "string" ? result : null);
    if (typeof result !== "string") reshapeCuboids(store, "change of a number", () => result, run);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    // Also with Ctrl, just before the frame is submitted.
    if (event.key === "Enter") apply(typed);
    if (event.key === "Escape") setTyped(null);
    const direction = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (!direction) return;
    event.preventDefault();
    const step = (name === "yaw" ? 0.5 : 0.01) * (event.shiftKey ? 10 : 1);
    apply((Number(fieldText(box, name)) + direction * step).toFixed(3), `field ${name}`);
  };
  return (
    <input
      aria-label={label}
      inputMode="decimal"
      autoComplete="off"
      value={typed ?? fieldText(box, name)}
      onChange={({ target }) => setTyped(target.value)}
      onFocus={({ target }) => target.select()}
      onBlur={() => apply(typed)}
      onKeyDown={onKeyDown}
    />
  );
}
