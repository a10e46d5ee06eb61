import { Code, Text } from "@mantine/core";

export const SPEC_EXAMPLE = "hf:facebook/detr-resnet-50";

export function SpecHelp() {
  return (
    <Text size="xs" c="dimmed" lh={1.8}>
      Write <Code>hf:owner/model</Code> or <Code>torchvision:model_name</Code>, and for another view
      add <Code>@mirror</Code>, <Code>@scale=0.75</Code> or <Code>@tiles=2</Code>. Weight files are
      added on the server, with <Code>fuselabel detector add</Code>.
    </Text>
  );
}
