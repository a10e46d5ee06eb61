import { sameItems, type Item } from "../model/item";
import type { LocalDraft, LocalDrafts } from "./localDrafts";
import { asApiError } from "./retry";
import type { Server } from "./server";
import { contentOf, currentDraft, itemFromWire, wireFromItem, type Task } from "./wire";

export interface Recovered {
  /** With the draft that the server holds now. */
  readonly task: Task;
  /** The person's version, if the server has a different one that it does not build on. */
  readonly mine: readonly Item[] | null;
  /** Where `mine` is stored until the person has chosen. */
  readonly leftover: LocalDraft | null;
}

/**
 * Sends what closed tabs left unsent for this frame. Each is sent as its own tab would have sent
 * it, so the server can tell a retry from a conflict.
 */
export async function recover(
  opened: Task,
  server: Pick<Server, "saveDraft">,
  local: LocalDrafts,
): Promise<Recovered> {
  let task = opened;
  const { id, media } = task.frame;
  const unlike = (items: readonly Item[]) => !sameItems(items, contentOf(task).items);

  for (const leftover of local.all().filter(({ frameId }) => frameId === id)) {
    const { base_revision } = leftover.request;
    const mine = leftover.request.objects.map(itemFromWire);
    if (leftover.media === media && unlike(mine)) {
      try {
        const { version } = await server.saveDraft(id, leftover.request);
        const objects = mine.map((item) => ({ ...wireFromItem(item), label: null }));
        task = { ...task, draft: { base_revision, version, objects } };
      } catch (thrown) {
        const error = asApiError(thrown);
        if (error.transient || error.status === 401) throw error;
        return { task, mine, leftover };
      }
    }
    local.remove(leftover);
  }

  const outdated = currentDraft(task) ? undefined : task.draft?.objects.map(itemFromWire);
  return { task, mine: outdated && unlike(outdated) ? outdated : null, leftover: null };
}
