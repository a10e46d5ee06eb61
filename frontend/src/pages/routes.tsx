import type { RouteObject } from "react-router";

export const pageRoutes: RouteObject[] = [];
