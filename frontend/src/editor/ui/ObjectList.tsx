import {
  IconCheck,
  IconEye,
  IconEyeOff,
  IconLock,
  IconLockOpen,
  IconMessage,
} from "@tabler/icons-react";
import { useElementSize } from "@mantine/hooks";
import { memo, useEffect, useEffectEvent, useMemo, useState, type MouseEvent } from "react";

import { COMMANDS } from "../keys";
import { flaggedItems, goTo, openReasons, visitOrder } from "../model/attention";
import { itemLook } from "../model/classes";
import {
  acceptCandidate,
  openCandidates,
  toggleAllHidden,
  toggleIn,
  toggleMark,
} from "../model/edits";
import type { Item } from "../model/item";
import { select } from "../model/store";
import { isSuggested } from "../model/suggestions";
import { Swatch } from "./ClassBar";
import { useCommands, useEditor } from "./context";
import shared from "./editor.module.css";
import { Keys } from "./Keys";
import css from "./panel.module.css";

const ROW_HEIGHT = 30;
const SPARE_ROWS = 3;

export const percent = (share: number) => (share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`);

export function ListHeader() {
  const context = useCommands();
  const count = useEditor((state) => state.items.length);
  const flagged = useEditor((state) => flaggedItems(state).length);
  const hidden = useEditor((state) => state.hidden.size);
  return (
    <div className={css.listHeader}>
      <h2>
        {count.toLocaleString()} {count === 1 ? "object" : "objects"}
      </h2>
      {flagged > 0 ? (
        <button className={css.toCheck} onClick={() => COMMANDS.nextObject.run(context, 0)}>
          {flagged.toLocaleString()} to check
          <Keys chord="Tab" />
        </button>
      ) : (
        count > 0 && <span className={css.allClear}>No flags</span>
      )}
      <button
        className={css.rowButton}
        aria-label={hidden ? "Show all" : "Hide all"}
        title={hidden ? `Show ${hidden} hidden` : "Hide all"}
        aria-pressed={hidden > 0}
        onClick={() => toggleAllHidden(context.store)}
      >
        {hidden ? <IconEyeOff size={16} /> : <IconEye size={16} />}
      </button>
    </div>
  );
}

/** The objects in the order that Tab visits them. Only the rows in view are in the page. */
export function ObjectList() {
  const items = useEditor((state) => state.items);
  const evidence = useEditor((state) => state.evidence);
  const remarks = useEditor((state) => state.remarks);
  const candidates = useEditor((state) => (state.showCandidates ? state.candidates : null));
  const focused = useEditor(({ selection }) => (selection.size === 1 ? [...selection][0] : null));
  const rows = useMemo(
    () => [
      ...visitOrder({ items, evidence, remarks }),
      ...(candidates ? openCandidates({ candidates, items }) : []),
    ],
    [items, evidence, remarks, candidates],
  );
  const { ref, height } = useElementSize<HTMLDivElement>();
  const [list, setList] = useState<HTMLDivElement | null>(null);
  const [topRow, setTopRow] = useState(0);

  const focusedRow = rows.findIndex(({ id }) => id === focused);
  useEffect(() => {
    if (!list || focusedRow < 0) return;
    const top = focusedRow * ROW_HEIGHT;
    list.scrollTo({ top: Math.min(top, Math.max(list.scrollTop, top + ROW_HEIGHT - height)) });
  }, [list, focusedRow, height]);
  // Asking a list that is not scrolled to scroll would still cost a layout on every new frame.
  const rewind = useEffectEvent(() => topRow > 0 && list?.scrollTo({ top: 0 }));
  useEffect(() => void rewind(), [evidence]);

  const first = Math.max(Math.min(topRow, rows.length - 1) - SPARE_ROWS, 0);
  const shown = rows.slice(first, first + Math.ceil(height / ROW_HEIGHT) + 2 * SPARE_ROWS);
  return (
    <div ref={ref} className={css.listArea}>
      <div
        ref={setList}
        className={css.list}
        onScroll={({ currentTarget }) => setTopRow(Math.ceil(currentTarget.scrollTop / ROW_HEIGHT))}
      >
        <ul
          aria-label="Objects"
          style={{ height: rows.length * ROW_HEIGHT, paddingTop: first * ROW_HEIGHT }}
        >
          {/* Keyed by place, so that the next frame reuses the rows instead of building them. */}
          {shown.map((item, offset) =>
            first + offset < items.length ? (
              <ObjectRow key={first + offset} item={item} />
            ) : (
              <CandidateRow key={first + offset} item={item} />
            ),
          )}
        </ul>
        {rows.length === 0 && (
          <p className={css.note}>
            No objects. Press <Keys chord="N" /> to draw one, or submit the frame as empty.
          </p>
        )}
      </div>
    </div>
  );
}

function useRow(item: Item) {
  const { store } = useCommands();
  const classes = useEditor((state) => state.classes);
  const evidence = useEditor((state) => state.evidence.get(item.id));
  const hovered = useEditor((state) => state.hovered === item.id);
  const confidence = evidence?.confidence ?? null;
  return {
    store,
    look: itemLook(classes, item),
    confidence: (
      <span className={css.figure} title="How sure the fusion is of this box">
        {confidence !== null && percent(confidence)}
      </span>
    ),
    props: {
      className: css.row,
      style: { height: ROW_HEIGHT },
      "data-id": item.id,
      "data-hovered": hovered,
      onMouseEnter: () => store.setState({ hovered: item.id }),
      onMouseLeave: () => store.setState({ hovered: null }),
    },
  };
}

const ObjectRow = memo(function ObjectRow({ item }: { item: Item }) {
  const { store, look, confidence, props } = useRow(item);
  const selected = useEditor((state) => state.selection.has(item.id));
  const hidden = useEditor((state) => state.hidden.has(item.id));
  const locked = useEditor((state) => state.locked.has(item.id));
  const suggested = useEditor((state) => isSuggested(state, item));
  const commented = useEditor((state) => state.comments.has(item.id));
  const reasons = useEditor((state) =>
    openReasons(state, item)
      .map(({ short }) => short)
      .join(" "),
  );
  const onClick = (event: MouseEvent) => {
    if (!event.shiftKey && !event.ctrlKey && !event.metaKey) goTo(store, item.id);
    else select(store, toggleIn(store.getState().selection, [item.id]));
  };
  return (
    <li {...props} aria-current={selected} data-hidden={hidden}>
      <button className={css.rowName} onClick={onClick}>
        <Swatch color={look.color} />
        <span className={shared.clipped}>{look.name}</span>
        {item.track != null && (
          <span className={css.track} title="Track">
            {item.track}
          </span>
        )}
        {reasons && <span className={css.flag}>{reasons}</span>}
        {commented && <IconMessage size={14} className={css.commented} aria-label="commented" />}
        {item.confirmed && <IconCheck size={14} className={css.confirmed} aria-label="confirmed" />}
        {suggested && <span className={css.faint}>suggested</span>}
        {item.origin && <span className={css.faint}>{item.origin}</span>}
        {item.attributes.occluded === true && <span className={css.faint}>occluded</span>}
        {confidence}
      </button>
      <button
        className={css.rowButton}
        aria-label="Lock"
        aria-pressed={locked}
        onClick={() => toggleMark(store, "locked", [item.id])}
      >
        {locked ? <IconLock size={15} /> : <IconLockOpen size={15} />}
      </button>
      <button
        className={css.rowButton}
        aria-label="Hide"
        aria-pressed={hidden}
        onClick={() => toggleMark(store, "hidden", [item.id])}
      >
        {hidden ? <IconEyeOff size={15} /> : <IconEye size={15} />}
      </button>
    </li>
  );
});

function CandidateRow({ item }: { item: Item }) {
  const { store, look, confidence, props } = useRow(item);
  return (
    <li {...props} data-candidate>
      <button className={css.rowName} onClick={() => acceptCandidate(store, item.id)}>
        <span className={css.ghost} style={{ borderColor: look.color }} />
        <span className={shared.clipped}>{look.name}</span>
        {confidence}
        <span className={css.add}>Add</span>
      </button>
    </li>
  );
}

export function CandidateSwitch() {
  const context = useCommands();
  const count = useEditor((state) => openCandidates(state).length);
  const shown = useEditor((state) => state.showCandidates);
  if (count === 0) return null;
  return (
    <button className={css.candidates} onClick={() => COMMANDS.candidates.run(context, 0)}>
      {shown ? "Hide" : "Show"} {count.toLocaleString()} less likely{" "}
      {count === 1 ? "candidate" : "candidates"}
      <Keys chord="G" />
    </button>
  );
}
