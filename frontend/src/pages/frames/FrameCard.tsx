import { Checkbox } from "@mantine/core";
import { IconAlertTriangle, IconFlagFilled } from "@tabler/icons-react";
import { memo } from "react";
import { Link } from "react-router";

import { thumbnailPath, type ObjectClass, type Project } from "../common/queries";
import { STATUSES } from "../common/statuses";
import { count } from "../common/text";
import { APPROVED } from "./FilterBar";
import css from "./frames.module.css";
import type { Frame } from "./useFrames";

interface Props {
  frame: Frame;
  project: Project;
  assignee?: string;
  ticked: boolean;
  /** Given to those who may assign frames. */
  onTick?: (frame: Frame) => void;
}

export const FrameCard = memo(function FrameCard(props: Props) {
  const { frame, project, assignee, ticked, onTick } = props;
  const { name, error, object_count, flagged_count } = frame;
  const { label, color } = frame.approved ? APPROVED : STATUSES[frame.status];
  const folderEnd = name.lastIndexOf("/") + 1;
  return (
    <div role="listitem" className={css.card}>
      <Link to={`/projects/${project.id}/frames/${frame.id}`} title={name}>
        <div className={css.photo}>
          <img src={thumbnailPath(frame.media)} alt="" decoding="async" draggable={false} />
          <Boxes frame={frame} classes={project.classes} />
          {assignee && (
            <span className={css.assignee} title={`Assigned to ${assignee}`}>
              {assignee}
            </span>
          )}
        </div>
        <div className={css.name}>
          <span>
            <bdi>{name.slice(0, folderEnd)}</bdi>
          </span>
          <span>{name.slice(folderEnd)}</span>
        </div>
        <div className={css.facts}>
          <i className={css.dot} style={{ background: color }} />
          {label}
          {object_count !== null && ` · ${count(object_count, "box", "boxes")}`}
          <span className={css.marks}>
            {error && (
              <span title={error} className={css.failed}>
                <IconAlertTriangle size={13} /> Failed
              </span>
            )}
            {flagged_count > 0 && (
              <span title={count(flagged_count, "flagged box", "flagged boxes")}>
                <IconFlagFilled size={12} /> {flagged_count}
              </span>
            )}
          </span>
        </div>
        {error && (
          <div className={css.error} title={error}>
            {error}
          </div>
        )}
      </Link>
      {onTick && frame.status !== "done" && (
        <label className={css.tick}>
          <Checkbox
            radius="sm"
            aria-label={`Tick ${name}`}
            checked={ticked}
            onChange={() => onTick(frame)}
          />
        </label>
      )}
    </div>
  );
});

/** A cuboid is drawn from above, from the top left corner of its scan's thumbnail. */
function outlineOf(box: number[], [left = 0, , , top = 0]: number[]): string {
  if (box.length === 4) return `M${box[0]} ${box[1]}H${box[2]}V${box[3]}H${box[0]}Z`;
  const [x = 0, y = 0, , length = 0, width = 0, , yaw = 0] = box;
  const [cos, sin] = [Math.cos(yaw), -Math.sin(yaw)];
  const [along, across] = [
    [length * cos, length * sin],
    [-width * sin, width * cos],
  ] as const;
  const start = [x - left - (along[0] + across[0]) / 2, top - y - (along[1] + across[1]) / 2];
  return `M${start.join()}l${along.join()} ${across.join()} ${-along[0]},${-along[1]}Z`;
}

/** One path for each colour, however crowded the frame. */
function Boxes({ frame, classes }: { frame: Frame; classes: ObjectClass[] }) {
  const bounds = frame.width && frame.height ? [0, 0, frame.width, frame.height] : frame.bounds;
  if (!bounds) return null;
  const [x1 = 0, y1 = 0, x2 = 0, y2 = 0] = bounds;
  const outlines = new Map<number | "flagged", string>();
  for (const { box, class_id, flagged } of frame.boxes ?? []) {
    const key = flagged ? "flagged" : class_id;
    outlines.set(key, (outlines.get(key) ?? "") + outlineOf(box, bounds));
  }
  return (
    <svg viewBox={`0 0 ${x2 - x1} ${y2 - y1}`} className={css.boxes} aria-hidden>
      {[...outlines].map(([key, outline]) =>
        key === "flagged" ? (
          <path key={key} d={outline} className={css.flaggedBox} />
        ) : (
          <path key={key} d={outline} stroke={classes[key]?.color} />
        ),
      )}
    </svg>
  );
}
