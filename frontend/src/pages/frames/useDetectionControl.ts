import { notifications } from "@mantine/notifications";
import { useMutation, useQueryClient } from "@tanstack/react-query";

import { api, unwrap } from "../../api/client";
import { about, aboutProject, useProject } from "../common/queries";

type Action = "pause" | "resume" | "cancel" | "retry";

/** Returns the props of a button that takes an action on the detection queue. */
export function useDetectionControl() {
  const { id } = useProject().project;
  const client = useQueryClient();
  const { mutate, isPending, variables } = useMutation({
    mutationFn: (action: Action) =>
      unwrap(api.POST(`/api/projects/{project_id}/detection/${action}`, about(id))),
    onSuccess: () => client.invalidateQueries({ queryKey: aboutProject(id) }),
    onError: ({ message }) => notifications.show({ color: "red", message }),
  });
  return (action: Action) => ({
    size: "xs",
    variant: "default",
    loading: isPending && variables === action,
    onClick: () => mutate(action),
  });
}
