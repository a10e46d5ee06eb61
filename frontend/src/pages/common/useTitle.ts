import { useEffect } from "react";

export function useTitle(...parts: string[]) {
  const title = [...parts, "Fuselabel"].join(" · ");
  useEffect(() => void (document.title = title), [title]);
}
