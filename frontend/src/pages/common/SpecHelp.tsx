import { Code, Text } from "@mantine/core";

export const SPEC_EXAMPLE = "hf:facebook/detr-resnet-50";
export const LIDAR_SPEC_EXAMPLE = "geometric";

export function SpecHelp({ kind = "image" }: { kind?: "image" | "lidar" }) {
  return (
    <Text size="xs" c="dimmed" lh={1.8}>
      {kind === "image" ? (
        <>
          Write <Code>hf:owner/model</Code> or <Code>torchvision:model_name</Code>, and for another
          view add <Code>@mirror</Code>, <Code>@scale=0.75</Code> or <Code>@tiles=2</Code>. Weight
          files are added on the server, with <Code>fuselabel detector add</Code>.
        </>
      ) : (
        <>
          <Code>geometric</Code> finds objects by their shape, with no model. An image detector such
          as <Code>{SPEC_EXAMPLE}</Code> runs on every camera, and backs the cuboids that it agrees
          with. Trained lidar models are added on the server, with{" "}
          <Code>fuselabel detector add mmdet3d:config.py=best.pth</Code>.
        </>
      )}
    </Text>
  );
}
