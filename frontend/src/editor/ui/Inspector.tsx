import { Button, Checkbox, NativeSelect, TextInput } from "@mantine/core";
import {
  IconAlertTriangleFilled,
  IconCheck,
  IconChevronDown,
  IconTrash,
} from "@tabler/icons-react";
import { useState } from "react";
import { useShallow } from "zustand/react/shallow";

import { PANEL_ID } from "../keys";
import { likelyClasses, openReasons } from "../model/attention";
import { ALTERNATIVE_KEYS, classLook, itemLook } from "../model/classes";
import * as edits from "../model/edits";
import type { Attribute, Evidence, Item } from "../model/item";
import { describeSize, sameShape } from "../model/shape";
import { editableItems, selectedItems } from "../model/store";
import { isSuggested } from "../model/suggestions";
import { ObjectComment } from "../review/CommentField";
import { Swatch } from "./ClassBar";
import { useCommands, useEditor } from "./context";
import shared from "./editor.module.css";
import { Keys } from "./Keys";
import { percent } from "./ObjectList";
import css from "./panel.module.css";

/** The selection: why it is flagged, what the detectors saw, and what can be done to it. */
export function Inspector() {
  const { store, medium, showOverlay } = useCommands();
  const selected = useEditor(useShallow(selectedItems));
  const classes = useEditor((state) => state.classes);
  const allEvidence = useEditor((state) => state.evidence);
  const editable = useEditor((state) => editableItems(state).length > 0);
  const [item] = selected;
  const suggested = useEditor((state) => item !== undefined && isSuggested(state, item));
  if (!item) return null;
  const alone = selected.length === 1;
  const evidence = alone ? allEvidence.get(item.id) : undefined;
  const alike = selected.every(({ classId }) => classId === item.classId);
  const { name, color } = itemLook(classes, item);
  const attributes = selected.flatMap(
    ({ classId }) => classes.get(classId ?? -1)?.attributes ?? [],
  );

  return (
    <section className={css.inspector} aria-label="Selection">
      <div className={css.inspectorBody}>
        <div className={css.title}>
          <button
            disabled={!editable}
            title="Change the class"
            onClick={() => showOverlay("classes")}
          >
            {alike && <Swatch color={color} />}
            <span className={shared.clipped}>{alike ? name : "Several classes"}</span>
            <IconChevronDown size={15} />
          </button>
          <span className={css.figure}>
            {!editable && "locked · "}
            {alone && suggested && "suggested · "}
            {alone ? `${describeSize(item.shape)} ${medium.unit}` : `${selected.length} selected`}
          </span>
        </div>
        {alone && <Reasons item={item} />}
        {alone && <ObjectComment id={item.id} />}
        <fieldset disabled={!editable} id={PANEL_ID}>
          {alone && <Alternatives item={item} />}
          {evidence && evidence.sources.length > 0 && <Sources item={item} evidence={evidence} />}
          {[...new Map(attributes.map((one) => [one.name, one])).values()].map((attribute) => (
            <AttributeField key={attribute.name} attribute={attribute} items={selected} />
          ))}
          {alone && medium.ShapeFields && <medium.ShapeFields item={item} />}
        </fieldset>
      </div>
      <div className={css.verdict}>
        <Button
          size="xs"
          px={8}
          variant="default"
          leftSection={<IconCheck size={15} color="var(--mantine-color-teal-4)" />}
          rightSection={<Keys chord={medium.keymap.commands.confirm.keys[0] ?? ""} />}
          onClick={() => edits.confirmSelection(store)}
        >
          Confirm
        </Button>
        <Button
          size="xs"
          px={8}
          variant="default"
          leftSection={<IconTrash size={15} color="var(--mantine-color-red-4)" />}
          disabled={!editable}
          rightSection={<Keys chord="Delete" />}
          onClick={() => edits.removeSelection(store)}
        >
          Delete
        </Button>
      </div>
    </section>
  );
}

function Reasons({ item }: { item: Item }) {
  const texts = useEditor(useShallow((state) => openReasons(state, item).map(({ long }) => long)));
  if (texts.length === 0) return null;
  return (
    <div className={css.reasons}>
      <IconAlertTriangleFilled size={15} />
      <div>
        {texts.map((text, index) => (
          <div key={index}>{text}</div>
        ))}
      </div>
    </div>
  );
}

function Alternatives({ item }: { item: Item }) {
  const { store } = useCommands();
  const suggestion = useEditor((state) => state.suggestions.get(item.id));
  const likely = likelyClasses(store.getState(), item).slice(0, ALTERNATIVE_KEYS.length);
  if (likely.length === 0 && !suggestion?.pending) return null;
  return (
    <div role="group" aria-label="Other likely classes">
      <h3 className={shared.caption}>
        {suggestion ? "Suggested" : "Or is it"}
        {suggestion?.pending && <span>asking the models…</span>}
      </h3>
      {likely.map(({ labelClass: { id, name, color }, probability }, index) => (
        <button key={id} className={css.option} onClick={() => edits.chooseClass(store, id)}>
          <Swatch color={color} />
          <span className={shared.clipped}>{name}</span>
          <span className={css.figure}>{probability !== null && percent(probability)}</span>
          <Keys chord={ALTERNATIVE_KEYS[index] ?? ""} />
        </button>
      ))}
    </div>
  );
}

function Sources({ item, evidence }: { item: Item; evidence: Evidence }) {
  const { store } = useCommands();
  const classes = useEditor((state) => state.classes);
  const detectors = useEditor((state) => state.detectors);
  return (
    <div role="group" aria-label="Detectors">
      <h3 className={shared.caption}>
        Detectors
        <span>
          try their boxes <Keys chord="V" />
        </span>
      </h3>
      {evidence.sources.map(({ detectorId, classId, score, shape }) => (
        <button
          key={detectorId}
          className={css.option}
          title={`Use the box of ${detectors.get(detectorId)?.name ?? "this detector"}`}
          aria-pressed={sameShape(shape, item.shape)}
          onMouseEnter={() => store.setState({ hoveredDetector: detectorId })}
          onMouseLeave={() => store.setState({ hoveredDetector: null })}
          onClick={() => edits.reshapeSelection(store, "change of box", () => shape)}
        >
          <span className={css.ghost} style={{ borderColor: detectors.get(detectorId)?.color }} />
          <span className={shared.clipped}>{detectors.get(detectorId)?.name ?? "detector"}</span>
          <span className={css.said} data-differs={classId !== item.classId}>
            {classLook(classes, classId).name}
          </span>
          <span className={css.score}>{score.toFixed(2)}</span>
        </button>
      ))}
    </div>
  );
}

function AttributeField({ attribute, items }: { attribute: Attribute; items: readonly Item[] }) {
  const { store } = useCommands();
  const [byMouse, setByMouse] = useState(false);
  const { name, kind, options = [] } = attribute;
  const values = new Set(items.map(({ attributes }) => attributes[name] || ""));
  const mixed = values.size > 1;
  const value = mixed ? "" : String([...values][0]);
  const set = (text: string) => edits.setAttribute(store, name, text || null, `attribute ${name}`);
  return (
    <label className={css.attribute}>
      <span className={shared.clipped}>{name}</span>
      {name === "occluded" && kind === "boolean" && <Keys chord="Q" />}
      {kind === "boolean" && (
        <Checkbox
          size="xs"
          radius="sm"
          checked={value === "true"}
          indeterminate={mixed}
          onChange={() => edits.toggleAttribute(store, name)}
        />
      )}
      {kind === "choice" && (
        <NativeSelect
          size="xs"
          value={value}
          data={[{ value: "", label: mixed ? "several" : "not set" }, ...options]}
          onPointerDown={() => setByMouse(true)}
          onKeyDown={() => setByMouse(false)}
          onChange={({ target }) => {
            set(target.value);
            // Otherwise the next letter key would pick another option, not reach the editor.
            if (byMouse) target.blur();
          }}
        />
      )}
      {kind === "text" && (
        <TextInput
          size="xs"
          value={value}
          maxLength={2000}
          placeholder={mixed ? "several" : ""}
          onChange={(event) => set(event.target.value)}
        />
      )}
    </label>
  );
}
