import type { ApiError } from "../../api/client";
import type { EditorStore } from "../model/store";
import { asApiError, persist } from "./retry";
import type { Activity, SessionStore } from "./state";

/** Runs one activity at a time, during which no edit is taken. */
export class Activities {
  /** Settles when the activity under way has ended, however it ends. */
  running: Promise<void> = Promise.resolve();
  stopped = false;
  private attempt = new AbortController();

  constructor(
    private readonly state: SessionStore,
    private readonly editor: EditorStore,
  ) {}

  run(activity: Activity, work: () => Promise<unknown>): Promise<void> {
    if (this.state.getState().activity || this.stopped) return this.running;
    this.attempt = new AbortController();
    this.state.setState({ activity, trouble: null });
    const frozenWork = async () => {
      for (let awaited; (awaited = this.editor.getState().awaited);) await awaited;
      this.editor.setState({ frozen: true });
      await work();
    };
    const finish = (trouble: ApiError | null) => {
      const frozen = Boolean(this.state.getState().conflict ?? this.editor.getState().compared);
      this.editor.setState({ frozen });
      this.state.setState({ activity: null, trouble });
    };
    this.running = frozenWork().then(
      () => finish(null),
      (error: unknown) => finish(this.attempt.signal.aborted ? null : asApiError(error)),
    );
    return this.running;
  }

  /** Repeats a call until it gets through, and shows why it does not. */
  async persist<T>(call: () => Promise<T>): Promise<T> {
    const report = (trouble: ApiError | null) => this.state.setState({ trouble });
    const result = await persist(call, report, this.attempt.signal);
    if (this.state.getState().trouble) report(null);
    return result;
  }

  /** Stops retrying the activity under way. */
  giveUp(): void {
    this.attempt.abort();
  }
}
