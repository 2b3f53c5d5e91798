import type { JobView } from "../../../operations/views.ts";

/** A job's video beside the photo that it was made from. The checksum in the address keeps generations apart. */
export function Screen({ job: { id, asset, product_id, aspect_ratio } }: { job: JobView }) {
  const version = `?v=${asset?.sha256.slice(0, 16)}`;
  return (
    <div class="screen" data-ratio={aspect_ratio}>
      {asset && (
        <video
          src={`/jobs/${id}/video${version}`}
          poster={asset.has_poster ? `/jobs/${id}/poster${version}` : undefined}
          preload="metadata"
          aria-label={`Video of ${product_id}`}
          controls
          loop
          muted
          playsInline
        />
      )}
      <img src={`/jobs/${id}/photo`} alt={`Product ${product_id}, as photographed`} loading="lazy" />
    </div>
  );
}
