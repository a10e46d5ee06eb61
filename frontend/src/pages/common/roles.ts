import { queryOptions, useQuery } from "@tanstack/react-query";

import { api, unwrap, type Schemas } from "../../api/client";
import { about, aboutProject, useProject } from "./queries";

export type Role = Schemas["Role"];
export type Member = Schemas["MemberOut"];

/** Each role may do all that those before it may. */
export const ROLES: Record<Role, { label: string; may: string }> = {
  annotator: { label: "Annotator", may: "Labels frames." },
  reviewer: { label: "Reviewer", may: "Also reviews, explores and reads the insights." },
  lead: { label: "Lead", may: "Also adds and exports data, changes settings and invites people." },
};
export const ROLE_ORDER = Object.keys(ROLES) as Role[];

/** Only decides what is shown. The server checks every call for itself. */
export const can = ({ role }: { role: Role }, needed: Role) =>
  ROLE_ORDER.indexOf(role) >= ROLE_ORDER.indexOf(needed);

/** For the pages inside `ProjectLayout`. */
export function useRole() {
  const { project } = useProject();
  return { role: project.role, reviews: can(project, "reviewer"), leads: can(project, "lead") };
}

export const userQuery = queryOptions({
  queryKey: ["user"],
  queryFn: () => unwrap(api.GET("/api/session")),
  staleTime: 5_000,
});

/** For the pages inside `Shell`, which shows them only once it knows who is there. */
export const useUser = () => useQuery(userQuery).data!;

export const membersQuery = (id: number) =>
  queryOptions({
    queryKey: [...aboutProject(id), "members"],
    queryFn: () => unwrap(api.GET("/api/projects/{project_id}/members", about(id))),
  });
