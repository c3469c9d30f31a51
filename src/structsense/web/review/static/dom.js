// Building elements. A string is always appended as text.

export const one = (selector) => document.querySelector(selector);

/** An attribute or a child that is null, undefined or false is left out. */
export function make(name, attributes, ...children) {
  const element = document.createElement(name);
  const given = (value) => value != null && value !== false;
  for (const [key, value] of Object.entries(attributes)) {
    if (given(value)) element.setAttribute(key, value);
  }
  element.append(...children.flat().filter(given));
  return element;
}

export const number = (count) => count.toLocaleString("en");

export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
