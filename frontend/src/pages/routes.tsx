import type { ComponentType } from "react";
import type { RouteObject } from "react-router";

function page<Name extends string>(name: Name, load: () => Promise<Record<Name, ComponentType>>) {
  return { lazy: async () => ({ Component: (await load())[name] }) };
}

const settings: RouteObject[] = [
  { index: true, ...page("General", () => import("./settings/General")) },
  { path: "team", ...page("Team", () => import("./settings/Team")) },
  { path: "guidelines", ...page("Guidelines", () => import("./settings/Guidelines")) },
  { path: "classes", ...page("Classes", () => import("./settings/Classes")) },
  { path: "detectors", ...page("Detectors", () => import("./settings/Detectors")) },
  { path: "fusion", ...page("Fusion", () => import("./settings/Fusion")) },
  { path: "review", ...page("BlindShare", () => import("./review/BlindShare")) },
  { path: "webhooks", ...page("Webhooks", () => import("./webhooks/Webhooks")) },
];

const project: RouteObject[] = [
  { index: true, ...page("FramesPage", () => import("./frames/FramesPage")) },
  { path: "review", ...page("ReviewPage", () => import("./review/ReviewPage")) },
  { path: "pruning", ...page("PruningPage", () => import("./pruning/PruningPage")) },
  { path: "explore", ...page("ExplorePage", () => import("./explore/ExplorePage")) },
  { path: "rounds/:number?", ...page("RoundsPage", () => import("./explore/rounds/RoundsPage")) },
  { path: "insights", ...page("InsightsPage", () => import("./insights/InsightsPage")) },
  {
    path: "settings",
    ...page("SettingsLayout", () => import("./settings/SettingsLayout")),
    children: settings,
  },
];

export const pageRoutes: RouteObject[] = [
  { path: "/signin", ...page("SignIn", () => import("./shell/SignIn")) },
  { path: "/join", ...page("Join", () => import("./shell/Join")) },
  { path: "/reset", ...page("ResetPassword", () => import("./shell/Join")) },
  {
    ...page("Shell", () => import("./shell/Shell")),
    children: [
      { path: "/", ...page("ProjectList", () => import("./projects/ProjectList")) },
      { path: "/account", ...page("AccountPage", () => import("./team/AccountPage")) },
      { path: "/docs", ...page("ReferencePage", () => import("./reference/ReferencePage")) },
      {
        ...page("AdministratorsOnly", () => import("./common/Only")),
        children: [
          { path: "/projects/new", ...page("NewProject", () => import("./projects/NewProject")) },
          { path: "/users", ...page("UsersPage", () => import("./team/UsersPage")) },
        ],
      },
      {
        path: "/projects/:projectId",
        ...page("ProjectLayout", () => import("./project/ProjectLayout")),
        children: project,
      },
    ],
  },
];
