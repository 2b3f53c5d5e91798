import type { ContainerNode, Declarations, Node } from "@takumi-rs/helpers";
import { defaultStylePresets } from "@takumi-rs/helpers/jsx";
import serialize from "dom-serializer";
import { type ChildNode, type Element, isTag, isText } from "domhandler";
import { DomUtils } from "htmlparser2";
import type { Root } from "postcss";
import { parseCss, parseMarkup } from "./markup.ts";
import { BadStyle } from "./style.ts";
import { type Filled, PLACEHOLDER } from "./template.ts";

/** A style filled in for one video, as the nodes that Takumi draws. */
export interface StyleDocument {
  /** Sections, and whatever else stands at the top level. */
  top: Node[];
  css: Root[];
  /** The text nodes that Liquid printed, with what it printed. */
  printed: Map<Node, string>;
  /** Whether it shows a photo that the product does not have. */
  lacksPhoto: boolean;
}

/** A colour, a length or a name. It can end no string, declaration or rule. */
const CSS_VALUE = /^[\p{L}\p{N} #%.,()+_-]*$/u;
const UNDRAWN = ["style", "title", "meta", "script", "link"];

export function camelCase(property: string): string {
  return property.startsWith("--") ? property : property.toLowerCase().replace(/-(.)/g, (_, c) => c.toUpperCase());
}

export function kebabCase(property: string): string {
  return property.startsWith("--") ? property : property.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

export function childrenOf(node: Node): Node[] {
  return (node.type === "container" && node.children) || [];
}

/** The node and all below it, parents first. */
export function nodesIn(node: Node): Node[] {
  return [node, ...childrenOf(node).flatMap(nodesIn)];
}

export function hasAttribute(node: Node, name: string): boolean {
  return node.attributes?.[name] !== undefined;
}

/** `typeset` prepares a printed text for drawing. */
export function buildDocument({ html, values }: Filled, typeset: (text: string) => string): StyleDocument {
  const { top, elements } = parseMarkup(html);
  const document: StyleDocument = { top: [], css: [], printed: new Map(), lacksPhoto: false };
  const asText = (text: string) => text.replace(PLACEHOLDER, (_, index) => values[index] ?? "");
  const asCss = (css: string) =>
    css.replace(PLACEHOLDER, (_, index) => {
      const value = values[index] ?? "";
      if (CSS_VALUE.test(value)) return value;
      throw new BadStyle(`"${value.slice(0, 40)}" cannot be printed into CSS; put the text in an element`);
    });
  const isNil = (text: string) => [...text.matchAll(PLACEHOLDER)].some(([, at]) => values[Number(at)] === undefined);

  function textNodes(data: string): Node[] {
    // Splitting on a pattern with a group leaves each value's number at an odd place.
    return data.split(PLACEHOLDER).flatMap((part, index) => {
      const text = index % 2 ? values[Number(part)] : part;
      if (!text) return [];
      const node: Node = { type: "text", text: index % 2 ? typeset(text) : text };
      if (index % 2) document.printed.set(node, text);
      return node;
    });
  }

  function metadataOf({ name, attribs }: Element): Omit<ContainerNode, "type"> {
    if ([name, ...Object.keys(attribs)].some((word) => word.includes("\ufdd0")))
      throw new BadStyle("Liquid cannot print the name of an element or an attribute; use {% if %} around it");
    const { class: className, style: inline, ...rest } = attribs;
    const attributes = Object.fromEntries(Object.entries(rest).map(([key, value]) => [key, asText(value)]));
    const style: Record<string, string> = {};
    parseCss(asCss(inline ?? "")).walkDecls(({ prop, value }) => {
      if (value) style[camelCase(prop)] = value;
    });
    const { id, lang, dir } = attributes;
    const preset = Object.hasOwn(defaultStylePresets, name) ? defaultStylePresets[name as "div"] : undefined;
    return {
      ...{ tagName: name, className: className && asText(className), id, lang, attributes, preset },
      ...{ dir: dir === "rtl" || dir === "ltr" ? dir : undefined, style: style as Declarations },
    };
  }

  function svgSource(svg: Element): string {
    const visit = (node: ChildNode) => {
      if (isText(node)) node.data = node.parent?.type === "style" ? asCss(node.data) : asText(node.data);
      if (!isTag(node)) return;
      for (const [name, value] of Object.entries(node.attribs)) node.attribs[name] = asCss(value);
      node.children.forEach(visit);
    };
    visit(svg);
    return serialize(svg, { xmlMode: "foreign" });
  }

  function convert(node: ChildNode): Node[] {
    if (isText(node)) return textNodes(node.data);
    if (!isTag(node) || UNDRAWN.includes(node.name)) return [];
    const metadata = metadataOf(node);
    const { src, width, height } = metadata.attributes ?? {};
    const size = { width: Number(width) || undefined, height: Number(height) || undefined };
    document.lacksPhoto ||= isNil(node.attribs.src ?? node.attribs["data-photo"] ?? "");
    if (node.name === "br") return [{ type: "text", text: "\n", ...metadata }];
    if (node.name === "svg") return [{ type: "image", src: svgSource(node), ...size, ...metadata }];
    if (node.name === "img") return src ? [{ type: "image", src: src.trim(), ...size, ...metadata }] : [];
    const children = node.children.flatMap(convert);
    const [only] = children;
    const isInline = !metadata.preset?.display && !metadata.style?.display;
    // Takumi fades an inline element only where the element is itself the text.
    if (isInline && children.length === 1 && only?.type === "text" && !only.tagName)
      return [Object.assign(only, metadata)];
    return [{ type: "container", children, ...metadata }];
  }

  const styleElements = elements.filter(({ name }) => name === "style");
  document.css = styleElements.map((element) => parseCss(asCss(DomUtils.textContent(element))));
  document.top = top.flatMap(convert).filter((node) => node.type !== "text" || node.text.trim() !== "");
  return document;
}
