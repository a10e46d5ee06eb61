import { Button, Group, Stack, Text, TextInput, Title } from "@mantine/core";
import { IconCube, IconPhoto, IconPlus, IconSearch, IconStack2 } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "react-router";

import { api, unwrap, type Schemas } from "../../api/client";
import { allPages } from "../common/pages";
import { thumbnailPath } from "../common/queries";
import { useUser } from "../common/roles";
import { Empty, Pending } from "../common/states";
import { doneText, StatusBar } from "../common/statuses";
import { contains, day, number } from "../common/text";
import { usePaged } from "../common/usePaged";
import { useTitle } from "../common/useTitle";
import css from "./projects.module.css";

type Summary = Schemas["ProjectSummary"];

async function newestFirst(): Promise<Summary[]> {
  const projects = await allPages((query) =>
    unwrap(api.GET("/api/projects", { params: { query } })),
  );
  return projects.reverse();
}

export function ProjectList() {
  useTitle("Projects");
  const projects = useQuery({
    queryKey: ["projects"],
    queryFn: newestFirst,
    refetchInterval: 10_000,
  });
  const [search, setSearch] = useState("");
  const found = projects.data?.filter(({ name }) => contains(name, search)) ?? [];
  const { shown, pager } = usePaged(found, 60);
  const { is_administrator } = useUser();
  const create = is_administrator && (
    <Button component={Link} to="/projects/new" leftSection={<IconPlus size={17} />}>
      New project
    </Button>
  );
  if (!projects.data) return <Pending query={projects} />;
  if (!projects.data.length && !is_administrator) {
    const text = "Ask a project’s lead for an invitation, and open it while you are signed in.";
    return <Empty icon={IconStack2} title="You are in no project" text={text} />;
  }
  if (!projects.data.length) {
    return (
      <Empty
        icon={IconStack2}
        title="Create your first project"
        text="Drop in a folder of photos. Several detectors propose the boxes, you correct the doubtful ones, and every correction teaches the fusion."
      >
        {create}
      </Empty>
    );
  }
  return (
    <Stack gap="lg">
      <Group>
        <Title size="h2" flex={1}>
          Projects
        </Title>
        <TextInput
          type="search"
          aria-label="Search projects"
          placeholder="Search"
          leftSection={<IconSearch size={16} />}
          value={search}
          onChange={(event) => setSearch(event.target.value)}
        />
        {create}
      </Group>
      {!found.length && (
        <Empty icon={IconSearch} title="No project matches" text="Try another name." />
      )}
      <div className={css.cards}>
        {shown.map((project) => (
          <ProjectCard key={project.id} project={project} />
        ))}
      </div>
      {pager}
    </Stack>
  );
}

function ProjectCard({ project }: { project: Summary }) {
  const { id, name, kind, frames, cover_media, created_at } = project;
  const Symbol = kind === "lidar" ? IconCube : IconPhoto;
  return (
    <Link to={`/projects/${id}`} className={css.card}>
      <div className={css.cover}>
        {cover_media ? (
          <img src={thumbnailPath(cover_media)} alt="" loading="lazy" />
        ) : (
          <Symbol size={40} stroke={1} />
        )}
      </div>
      <Stack p="md" gap={10}>
        <Text component="h2" fw={600} truncate title={name}>
          {name}
        </Text>
        <StatusBar frames={frames} />
        <Group justify="space-between" fz="xs" c="dimmed" gap="xs">
          <span>{doneText(frames)}</span>
          <span>
            {frames.detecting ? `${number(frames.detecting)} detecting` : day(created_at)}
          </span>
        </Group>
      </Stack>
    </Link>
  );
}
