// Runs inside a report that a browser has laid out, and replaces the page by what it found: a line
// for each fault, and for each text and tooltip of each figure.
const lines = [];
const area = (a, b) =>
    Math.max(0, Math.min(a.right, b.right) - Math.max(a.left, b.left)) *
    Math.max(0, Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top));

for (const figure of document.querySelectorAll("figure")) {
    const frame = figure.querySelector("svg").getBoundingClientRect();
    for (const text of figure.querySelectorAll("text, title"))
        lines.push(`${figure.id} ${text.localName} ${text.textContent}`);
    const boxes = [...figure.querySelectorAll("text")]
        .map((text) => ({ text: text.textContent, box: text.getBoundingClientRect() }))
        .filter(({ box }) => box.width > 0);
    boxes.forEach(({ text, box }, at) => {
        const own = area(box, box);
        if (area(box, frame) < 0.85 * own) lines.push(`fault: ${figure.id} cuts off '${text}'`);
        for (const other of boxes.slice(0, at))
            if (area(box, other.box) > 0.3 * own)
                lines.push(`fault: ${figure.id} has '${text}' over '${other.text}'`);
    });
}
if (document.body.scrollWidth > document.body.clientWidth) lines.push("fault: the page is too wide");
for (const element of document.querySelectorAll("[src], [href], [onerror]"))
    lines.push(`fault: a ${element.localName} element refers to something else`);
document.body.textContent = `\n${lines.join("\n")}\nsurveyed\n`;
