import { createTheme } from "@mantine/core";

/** Ink-blue surfaces with an iris accent. Amber is kept for what needs a person's attention. */
export const theme = createTheme({
  primaryColor: "iris",
  primaryShade: 6,
  defaultRadius: "md",
  cursorType: "pointer",
  fontFamily: '"Inter Variable", system-ui, sans-serif',
  headings: { fontWeight: "650" },
  colors: {
    // prettier-ignore
    iris: [
      "#efeeff", "#dcd9ff", "#c3beff", "#a9a2ff", "#8f86ff",
      "#7a70fa", "#665bee", "#564bd8", "#473db8", "#383094",
    ],
    // prettier-ignore
    amber: [
      "#fff7e5", "#ffebc2", "#ffdc97", "#ffcc6b", "#ffbe45",
      "#ffb224", "#f0a010", "#cc8406", "#a36803", "#7a4d01",
    ],
    // prettier-ignore
    dark: [
      "#e2e5ee", "#bcc2d2", "#939bb1", "#6d7590", "#343b50",
      "#282e40", "#1e2332", "#161a26", "#11141e", "#0b0d14",
    ],
  },
});
