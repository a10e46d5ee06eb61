import { ActionIcon, Checkbox, Tooltip } from "@mantine/core";
import { IconCube, IconPencil, IconPhotoSearch } from "@tabler/icons-react";
import { Link } from "react-router";

import { thumbnailPath, useProject } from "../common/queries";
import { STATUSES } from "../common/statuses";
import css from "./explore.module.css";
import type { Image } from "./queries";

export const nameOf = ({ name, camera_name }: Image) =>
  camera_name ? `${name} · ${camera_name}` : name;

export const isLeft = ({ status, queued }: Image) =>
  !queued && (status === "todo" || status === "detecting");

export function Photo({ image }: { image: Image }) {
  return (
    <span className={css.photo}>
      {image.media ? (
        <img src={thumbnailPath(image.media)} alt="" loading="lazy" draggable={false} />
      ) : (
        <IconCube size={30} stroke={1} />
      )}
    </span>
  );
}

/** Nothing for a frame that is left to pick, as most are. */
export function StatusMark({ image }: { image: Image }) {
  if (isLeft(image)) return null;
  const waits = image.status === "todo" || image.status === "detecting";
  const { label, color } = waits
    ? { label: "Queued", color: "var(--mantine-color-amber-5)" }
    : STATUSES[image.status];
  return (
    <span className={css.mark}>
      <i style={{ background: color }} />
      {label}
    </span>
  );
}

interface Props {
  image: Image;
  caption?: string;
  ticked?: boolean;
  onTick?: () => void;
  onMoreLike?: (image: Image) => void;
}

export function Thumb({ image, caption, ticked, onTick, onMoreLike }: Props) {
  const { project } = useProject();
  const name = caption ?? nameOf(image);
  const address = `/projects/${project.id}/frames/${image.frame_id}`;
  return (
    <div role="listitem" className={css.thumb} data-ticked={ticked || undefined} title={name}>
      {onTick ? (
        <label>
          <Photo image={image} />
          <Checkbox
            size="xs"
            className={css.tick}
            aria-label={name}
            checked={ticked}
            onChange={onTick}
          />
        </label>
      ) : (
        <Link to={address} aria-label={name}>
          <Photo image={image} />
        </Link>
      )}
      <StatusMark image={image} />
      <span className={css.actions}>
        {onMoreLike && image.media && (
          <Tooltip label="More like this">
            <ActionIcon
              variant="default"
              aria-label="More like this"
              onClick={() => onMoreLike(image)}
            >
              <IconPhotoSearch size={16} />
            </ActionIcon>
          </Tooltip>
        )}
        {onTick && (
          <Tooltip label="Open in the editor">
            <ActionIcon
              variant="default"
              component={Link}
              to={address}
              aria-label="Open in the editor"
            >
              <IconPencil size={16} />
            </ActionIcon>
          </Tooltip>
        )}
      </span>
      <div className={css.caption}>
        <span>
          <bdi>{name}</bdi>
        </span>
        {image.similarity != null && <b title="Cosine similarity">{image.similarity.toFixed(2)}</b>}
      </div>
    </div>
  );
}
