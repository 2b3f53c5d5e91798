import type { Page } from "../layout.tsx";
import { Panel } from "../parts/basics.tsx";
import type { Visit } from "../visit.ts";

export async function stylesPage({ service }: Visit): Promise<Page> {
  const styles = await service.listStyles();
  const body = (
    <div class="medium stack">
      <h1>Styles</h1>
      <p>
        A template names one of these as its style. The step “Style” of a draft shows them with your own products, and
        lets you edit one.
      </p>
      {styles.map(({ name, description }) => (
        <Panel title={name}>
          <p>{description}</p>
          <p>
            <a href={`/styles/${name}`}>Download {name}.html</a>
          </p>
        </Panel>
      ))}
    </div>
  );
  return { title: "Styles", section: "/catalogs", body };
}
