import type { Item } from "../model/item";
import { boxFromShape } from "../model/shape";
import type { EditorStore } from "../model/store";
import { takeAnswer } from "../model/suggestions";
import type { Server } from "./server";
import { alternativeFromWire } from "./wire";

const ASK_AGAIN_MS = 300;
const PATIENCE_MS = 10_000;

/** Asks what each newly drawn box is. Returns the function that stops it. */
export function suggestClasses(
  store: EditorStore,
  server: Pick<Server, "suggest">,
  frameId: () => number | undefined,
): () => void {
  let stopped = false;

  async function ask(frame: number, { id, shape }: Item): Promise<void> {
    const deadline = Date.now() + PATIENCE_MS;
    while (!stopped && store.getState().suggestions.has(id)) {
      const answer = await server
        .suggest(frame, { id, box: boxFromShape(shape) })
        .catch(() => null);
      if (stopped) return;
      const pending = answer?.pending === true && Date.now() < deadline;
      takeAnswer(store, id, { classes: answer?.classes.map(alternativeFromWire), pending });
      if (!pending) return;
      await new Promise((resolve) => setTimeout(resolve, ASK_AGAIN_MS));
    }
  }

  const unsubscribe = store.subscribe(({ suggestions, items }, before) => {
    const frame = frameId();
    if (suggestions === before.suggestions || frame === undefined) return;
    const isNew = ({ id }: Item) => suggestions.has(id) && !before.suggestions.has(id);
    for (const item of items.filter(isNew)) void ask(frame, item);
  });
  return () => {
    stopped = true;
    unsubscribe();
  };
}
