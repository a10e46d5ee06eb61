import createClient from "openapi-fetch";

import type { components, paths } from "./schema";

export type Schemas = components["schemas"];

/** The typed client. The browser adds the sign-in cookie by itself. */
export const api = createClient<paths>();

/** A failed call. Its status is 0 when the server could not be reached. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }

  /** Whether the same call may succeed later. */
  get transient(): boolean {
    return this.status === 0 || this.status === 408 || this.status === 429 || this.status >= 500;
  }
}

interface Answer<T> {
  data?: T;
  error?: unknown;
  response: Response;
}

/** The body of a call made with `api`, or an `ApiError` that holds the server's message. */
export async function unwrap<T>(call: Promise<Answer<T>>): Promise<T> {
  const { data, error, response } = await call.catch(() => {
    throw new ApiError(0, "The server cannot be reached.");
  });
  if (response.ok) return data as T;
  const detail = (error as { detail?: unknown } | undefined)?.detail;
  const message = typeof detail === "string" ? detail : `The server answered ${response.status}.`;
  throw new ApiError(response.status, message);
}

/** The sign-in page, which leads back to `next`, a path on this server. */
export function signInPath(next: string): string {
  return `/signin?${new URLSearchParams({ next }).toString()}`;
}
