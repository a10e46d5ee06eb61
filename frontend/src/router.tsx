import { createBrowserRouter } from "react-router";

import { Crash } from "./Crash";
import { pageRoutes } from "./pages/routes";

export const router = createBrowserRouter([
  {
    ErrorBoundary: Crash,
    HydrateFallback: () => null,
    children: [
      {
        // One element serves all of these, so the editor stays mounted from frame to frame.
        lazy: async () => ({ Component: (await import("./editor/EditorPage")).EditorPage }),
        children: [
          { path: "/projects/:projectId/label", element: null },
          { path: "/projects/:projectId/frames/:frameId", element: null },
          { path: "/projects/:projectId/reviewing/:frameId?", element: null },
        ],
      },
      ...pageRoutes,
    ],
  },
]);
