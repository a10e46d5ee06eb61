interface Page<Item> {
  items: Item[];
  next_cursor: string | null;
}

/** Every item of a list that the server gives a page at a time. */
export async function allPages<Item>(load: (query: { cursor: string }) => Promise<Page<Item>>) {
  const items: Item[] = [];
  for (let cursor: string | null = ""; cursor !== null;) {
    const page: Page<Item> = await load({ cursor });
    items.push(...page.items);
    cursor = page.next_cursor;
  }
  return items;
}
