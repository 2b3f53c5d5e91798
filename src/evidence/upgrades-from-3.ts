/* Up to format 3, imports owned jobs and each had a standing of its own. Now slots have them, and the catalog knows. */

type Fields = Record<string, unknown>;

export function job({ outsideSample, ...rest }: Fields) {
  return rest;
}

export function importRecord({ standing, expanded, after, restoring, ...rest }: Fields) {
  return standing === "cancelled" ? { ...rest, cancelled: true } : rest;
}

/** Up to format 3, only clips were bought. */
export function snapshots(file: { snapshots: (Fields & { clips: Fields[]; videos: Fields[] })[] }) {
  const upgraded = file.snapshots.map(({ clips, videos, ...rest }) => ({
    ...rest,
    purchases: clips.map(({ shot, ...clip }) => ({ ...clip, spec: shot })),
    videos: videos.map(({ clip, ...video }) => (clip ? { ...video, inputs: { clip } } : video)),
  }));
  return { ...file, snapshots: upgraded };
}
