// The card that a line opens: a copy of a written one, or one that html/packing.cpp has packed.
/* exported cardAt, dataOf */

/** @param {Element | null} part of the page that holds a block of JSON */
const dataOf = (part) => JSON.parse(part?.querySelector("script")?.textContent ?? "null");

const writtenCards = document.querySelectorAll("#rows > article");
/** @type {{pieces: string[], cards: string[]} | undefined} */
let packed;

/** @param {number} position among the packed cards */
function unpack(position) {
  const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  const { pieces, cards } = (packed ??= dataOf(document.getElementById("packed")));
  let markup = "";
  let [number, unit] = [0, 1];
  for (const letter of cards[position]) {
    const digit = letters.indexOf(letter);
    number += unit * (digit % 32);
    unit *= 32;
    if (digit >= 32) continue;
    markup += pieces[number];
    [number, unit] = [0, 1];
  }
  return markup;
}

/** @param {number} position among all the cards */
function cardAt(position) {
  const holder = document.createElement("template");
  holder.innerHTML = writtenCards[position]?.outerHTML ?? unpack(position - writtenCards.length);
  for (const figure of holder.content.querySelectorAll("figure")) {
    figure.querySelector(".chart")?.remove();
    delete figure.dataset.look;
  }
  return holder.content;
}
