import { queryOptions } from "@tanstack/react-query";

import { api, unwrap } from "../../api/client";
import { allPages } from "../common/pages";

export const usersQuery = queryOptions({
  queryKey: ["users"],
  queryFn: () => allPages((query) => unwrap(api.GET("/api/users", { params: { query } }))),
});
