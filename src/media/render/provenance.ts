import { appendFile } from "node:fs/promises";

/** IPTC's term for a picture that was edited or added to with generative AI. */
const SOURCE_TYPE = "http://cv.iptc.org/newscodes/digitalsourcetype/compositeWithTrainedAlgorithmicMedia";
/** The type of the top-level box in which an MP4 keeps XMP. */
const XMP_BOX = Buffer.from("be7acfcb97a942e89c71999491e3afac", "hex");

const PACKET = `<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:Iptc4xmpExt="http://iptc.org/std/Iptc4xmpExt/2008-02-29/">
<Iptc4xmpExt:DigitalSourceType>${SOURCE_TYPE}</Iptc4xmpExt:DigitalSourceType>
</rdf:Description>
</rdf:RDF>
</x:xmpmeta>
<?xpacket end="r"?>`;

/** Says in the video that it has generated parts. The box goes last, where it moves nothing that the index points to. */
export function markAsGenerated(file: string): Promise<void> {
  const box = Buffer.concat([Buffer.from("....uuid"), XMP_BOX, Buffer.from(PACKET)]);
  box.writeUInt32BE(box.length);
  return appendFile(file, box);
}
