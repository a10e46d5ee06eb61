import { ApiError } from "../../api/client";

export function asApiError(error: unknown): ApiError {
  // A body that breaks off arrives as some other error.
  return error instanceof ApiError ? error : new ApiError(0, "The server's answer was cut off.");
}

/** In milliseconds. Short even at its longest, since a person is waiting. */
export const retryDelay = (failures: number) => Math.min(250 * 2 ** failures, 4000);

/** Repeats a call that is safe to repeat, for as long as its failure may pass. */
export async function persist<T>(
  call: () => Promise<T>,
  onFailure: (error: ApiError) => void,
  signal: AbortSignal,
): Promise<T> {
  for (let failures = 1; ; failures++) {
    signal.throwIfAborted();
    try {
      return await call();
    } catch (thrown) {
      const error = asApiError(thrown);
      if (!error.transient) throw error;
      onFailure(error);
    }
    signal.throwIfAborted();
    await new Promise((resolve) => {
      setTimeout(resolve, retryDelay(failures));
      signal.addEventListener("abort", resolve, { once: true });
    });
  }
}
