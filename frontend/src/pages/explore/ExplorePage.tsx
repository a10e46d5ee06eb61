import {
  ActionIcon,
  Anchor,
  Button,
  Group,
  Loader,
  NativeSelect,
  Switch,
  Text,
  TextInput,
} from "@mantine/core";
import { IconArrowLeft, IconChartDots3, IconPhotoPlus, IconSearch } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useMemo, useState, type ReactNode } from "react";
import { useSearchParams } from "react-router";

import { useProject } from "../common/queries";
import { useRole } from "../common/roles";
import { Empty, Pending, Refusal } from "../common/states";
import { count } from "../common/text";
import { useTitle } from "../common/useTitle";
import { Browse, lonePoints, type BrowseTab } from "./Browse";
import { EmbedderBar, EmbedderChoices, EmbedderDialog } from "./EmbedderBar";
import css from "./explore.module.css";
import { keyOf, pointOf, pointsWhere } from "./map/points";
import { MapPanel } from "./MapPanel";
import {
  embedderQuery,
  roundOnMapQuery,
  searchQuery,
  type Embedder,
  type Image,
  type Search,
} from "./queries";
import { Results } from "./Results";
import { nameOf } from "./Thumb";
import { useMap } from "./useMap";

const LIMITS = ["24", "48", "96", "240", "1000"];

/** What the side panel lists. Points are numbered anew whenever the map is drawn. */
type Focus = { title: string; key: number } & (
  | { search: Search; points?: undefined }
  | { search?: undefined; points: number[]; version: string; reveal: boolean }
);

export function ExplorePage() {
  const { project, progress } = useProject();
  useTitle("Explore", project.name);
  const query = useQuery(embedderQuery(project.id));
  const embedder = query.data;
  if (!embedder) return <Pending query={query} />;
  if (!progress.frames.total) {
    const text =
      "Add some, and this page lays them out by what they show, to browse, search and queue.";
    return <Empty icon={IconPhotoPlus} title="No frames yet" text={text} />;
  }
  if (embedder.state === "off") {
    return (
      <Empty
        icon={IconChartDots3}
        title="See what is in your data"
        text="An embedder looks at every photo once. You then get a map, clusters, near-duplicates and search, and rounds can pick what is new."
      >
        <EmbedderChoices embedder={embedder} />
      </Empty>
    );
  }
  return (
    <>
      <EmbedderBar embedder={embedder} />
      {(embedder.state !== "unavailable" || embedder.photos > 0) && (
        <Explorer embedder={embedder} />
      )}
    </>
  );
}

function Explorer({ embedder }: { embedder: Embedder }) {
  const { id } = useProject().project;
  const map = useMap(id, embedder);
  const { drawn } = map;
  const { points, clusters = 0, version = "" } = drawn ?? {};
  const [address, setAddress] = useSearchParams();
  const [tab, setTab] = useState<BrowseTab>("clusters");
  const [chosen, setChosen] = useState<Focus | null>(null);
  const [options, setOptions] = useState({ limit: 48, left_only: false });

  const round = Number(address.get("round"));
  const inRound = useQuery({
    ...roundOnMapQuery(id, version, round),
    enabled: !!drawn && round > 0,
  });
  const focus = useMemo((): Focus | null => {
    if (!points || !inRound.data)
      return chosen?.points && chosen.version !== version ? null : chosen;
    const picked = pointsWhere(points, (point) => inRound.data[point] === 1);
    return { title: `Round ${round}`, key: 0, points: picked, version, reveal: false };
  }, [chosen, points, version, round, inRound.data]);
  const show = (next: Focus | null) => {
    if (round) setAddress({}, { replace: true });
    setChosen(next && { ...next, key: (chosen?.key ?? 0) + 1 });
  };
  const choose = (reveal: boolean) => (title: string, picked: number[]) =>
    show(picked.length ? { title, key: 0, points: picked, version, reveal } : null);
  const search = (title: string, wanted: Search) => show({ title, key: 0, search: wanted });
  const moreLike = (image: Image) =>
    search(`Like ${nameOf(image)}`, { like: { frame_id: image.frame_id, camera: image.camera } });

  const found = useQuery({
    ...searchQuery(id, { ...focus?.search, ...options }),
    enabled: !!focus?.search,
  });
  const hits = focus?.search && !found.data?.pending ? found.data?.items : undefined;
  const highlighted = useMemo(() => {
    if (!points) return null;
    if (hits) return hits.map((hit) => pointOf(points, hit)).filter((point) => point >= 0);
    return focus?.points ?? (!focus && tab === "lone" ? lonePoints({ points, clusters }) : null);
  }, [points, clusters, hits, focus, tab]);
  const images = useMemo(
    () => hits ?? (points && focus?.points?.map((point) => keyOf(points, point))),
    [hits, points, focus],
  );

  return (
    <>
      <SearchBar embedder={embedder} onSearch={(text) => search(`“${text}”`, { text })} />
      <Refusal error={inRound.error} />
      <div className={css.explorer}>
        <MapPanel
          map={map}
          embedder={embedder}
          highlighted={highlighted}
          revealed={focus && (focus.search ?? focus.reveal) ? highlighted : null}
          onChoose={choose(false)}
        />
        {(focus ?? drawn) && (
          <section aria-label="Results" className={css.side}>
            {focus && (
              <FocusHead title={focus.title} size={images?.length} onBack={() => show(null)}>
                {focus.search && <SearchOptions options={options} onChange={setOptions} />}
              </FocusHead>
            )}
            {focus && images && (
              <Results key={focus.key} title={focus.title} images={images} onMoreLike={moreLike} />
            )}
            {focus &&
              !images &&
              (found.data?.pending ? <WaitingForText /> : <Pending query={found} />)}
            {!focus && drawn && (
              <Browse
                map={map}
                drawn={drawn}
                tab={tab}
                onTab={setTab}
                onChoose={choose(true)}
                onMoreLike={moreLike}
              />
            )}
          </section>
        )}
      </div>
    </>
  );
}

function SearchBar({
  embedder,
  onSearch,
}: {
  embedder: Embedder;
  onSearch: (text: string) => void;
}) {
  const [text, setText] = useState("");
  const [choosing, setChoosing] = useState(false);
  const { leads } = useRole();
  const reason = embedder.no_text_reason;
  const words = text.trim().replace(/\s+/g, " ");
  return (
    <Group gap="sm">
      <Group
        component="form"
        role="search"
        gap="xs"
        flex={reason ? "0 1 260px" : "0 1 560px"}
        onSubmit={(event) => {
          event.preventDefault();
          if (words) onSearch(words);
        }}
      >
        <TextInput
          flex={1}
          aria-label="Search by text"
          placeholder={
            reason ? "Search by text is off" : "Describe what to find, as in “bus at night”"
          }
          leftSection={<IconSearch size={16} />}
          maxLength={500}
          disabled={!!reason}
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
        {!reason && (
          <Button type="submit" variant="default" disabled={!words}>
            Search
          </Button>
        )}
      </Group>
      <Text size="xs" c="dimmed" flex="1 1 200px">
        {reason}
      </Text>
      <Text size="xs" c="dimmed">
        {count(embedder.photos, "image")} · {embedder.spec}
        {leads && " · "}
        {leads && (
          <Anchor component="button" inherit c="iris.3" onClick={() => setChoosing(true)}>
            Change
          </Anchor>
        )}
      </Text>
      {choosing && <EmbedderDialog embedder={embedder} onClose={() => setChoosing(false)} />}
    </Group>
  );
}

interface HeadProps {
  title: string;
  size?: number;
  onBack: () => void;
  children: ReactNode;
}

function FocusHead({ title, size, onBack, children }: HeadProps) {
  return (
    <div className={css.sideHead}>
      <Group gap="xs" wrap="nowrap">
        <ActionIcon variant="subtle" color="gray" aria-label="Back" onClick={onBack}>
          <IconArrowLeft size={18} />
        </ActionIcon>
        <Text component="h2" size="sm" fw={600} truncate flex={1} title={title}>
          {title}
        </Text>
        {size !== undefined && <small className={css.count}>{count(size, "image")}</small>}
      </Group>
      {children}
    </div>
  );
}

type Options = Required<Pick<Search, "limit" | "left_only">>;

function SearchOptions({
  options,
  onChange,
}: {
  options: Options;
  onChange: (next: Options) => void;
}) {
  return (
    <Group justify="space-between">
      <Switch
        size="xs"
        label="Hide what is queued or labelled"
        checked={options.left_only}
        onChange={() => onChange({ ...options, left_only: !options.left_only })}
      />
      <NativeSelect
        size="xs"
        aria-label="How many"
        data={LIMITS.map((value) => ({ value, label: `Best ${value}` }))}
        value={String(options.limit)}
        onChange={(event) => onChange({ ...options, limit: Number(event.target.value) })}
      />
    </Group>
  );
}

function WaitingForText() {
  return (
    <Group justify="center" gap="xs" py="xl" role="status">
      <Loader size={16} />
      <Text size="sm" c="dimmed">
        Waiting for a model worker to read the text
      </Text>
    </Group>
  );
}
