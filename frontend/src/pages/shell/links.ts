/** The token in a sign-in link or its fragment, if it has one. */
export const tokenIn = (link: string) => /#token=([\w-]+)/.exec(link)?.[1];

/** Where to go after signing in: `next` if it is a page of this server, or else the projects. */
export function destination(next: string | null, origin: string): string {
  if (!next?.startsWith("/") || !URL.canParse(next, origin)) return "/";
  const url = new URL(next, origin);
  const leaves = url.origin !== origin || url.pathname.startsWith("//");
  return leaves || url.pathname === "/signin" ? "/" : url.pathname + url.search;
}
