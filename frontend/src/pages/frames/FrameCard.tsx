import { IconAlertTriangle, IconCube, IconFlagFilled } from "@tabler/icons-react";
import { memo } from "react";
import { Link } from "react-router";

import { thumbnailPath, type ObjectClass, type Project } from "../common/queries";
import { STATUSES } from "../common/statuses";
import { count } from "../common/text";
import css from "./frames.module.css";
import type { Frame } from "./useFrames";

interface Props {
  frame: Frame;
  project: Project;
}

export const FrameCard = memo(function FrameCard({ frame, project }: Props) {
  const { name, error, object_count, flagged_count } = frame;
  const { label, color } = STATUSES[frame.status];
  const folderEnd = name.lastIndexOf("/") + 1;
  return (
    <div role="listitem" className={css.card}>
      <Link to={`/projects/${project.id}/frames/${frame.id}`} title={name}>
        <div className={css.photo}>
          {project.kind === "image" ? (
            <>
              <img src={thumbnailPath(frame.media)} alt="" decoding="async" draggable={false} />
              <Boxes frame={frame} classes={project.classes} />
            </>
          ) : (
            <IconCube size={36} stroke={1} />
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
    </div>
  );
});

/** One path for each colour, however crowded the frame. */
function Boxes({ frame, classes }: { frame: Frame; classes: ObjectClass[] }) {
  const outlines = new Map<number | "flagged", string>();
  for (const { box, class_id, flagged } of frame.boxes ?? []) {
    const [x1, y1, x2, y2] = box;
    const key = flagged ? "flagged" : class_id;
    outlines.set(key, `${outlines.get(key) ?? ""}M${x1} ${y1}H${x2}V${y2}H${x1}Z`);
  }
  return (
    <svg viewBox={`0 0 ${frame.width} ${frame.height}`} className={css.boxes} aria-hidden>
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
