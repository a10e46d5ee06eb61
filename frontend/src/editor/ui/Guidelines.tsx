import { Button, Modal, Text } from "@mantine/core";
import { useLocalStorage } from "@mantine/hooks";
import { useMemo } from "react";
import { NIL, v5 as uuidOf } from "uuid";

import { Banner } from "./Banners";
import { useCommands } from "./context";

/** Whether this person has read the project's guidelines as they are now, in this browser. */
export function useGuidelinesRead(userId: number, projectId: number, text: string) {
  const digest = useMemo(() => uuidOf(text, NIL), [text]);
  const [read, setRead] = useLocalStorage({
    key: `fuselabel:guidelines:${userId}:${projectId}`,
    defaultValue: "",
    getInitialValueInEffect: false,
  });
  const news = !text.trim() || read === digest ? null : read ? "changed" : "unread";
  return [news, () => setRead(digest)] as const;
}

/** A banner, since a dialog that opened by itself would swallow the keys being typed. */
export function GuidelinesBanner({ news }: { news: "changed" | "unread" }) {
  const { showOverlay } = useCommands();
  const changed = news === "changed";
  return (
    <Banner
      title={changed ? "The guidelines have changed." : "This project has guidelines."}
      text={changed ? "Read them again before you go on." : "Read them before you start."}
    >
      <Button size="xs" onClick={() => showOverlay("guidelines")}>
        Read the guidelines
      </Button>
    </Banner>
  );
}

export function Guidelines({ text, onRead }: { text: string; onRead: () => void }) {
  const { showOverlay } = useCommands();
  return (
    <Modal
      opened
      centered
      title={<b>Guidelines</b>}
      size={720}
      padding="lg"
      returnFocus={false}
      closeButtonProps={{ "aria-label": "Close" }}
      onClose={() => {
        onRead();
        showOverlay(null);
      }}
    >
      <Text
        size="sm"
        style={{ whiteSpace: "pre-wrap", overflowWrap: "anywhere", outline: 0 }}
        data-autofocus
        tabIndex={-1}
      >
        {text.trim() || "This project has no guidelines. A lead can write them in its settings."}
      </Text>
    </Modal>
  );
}
