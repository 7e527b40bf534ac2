// SPDX-License-Identifier: GPL-2.0-only
// Draws the page. Every choice of the user's goes into the URL, and all is drawn from there.
const ROW_HEIGHT = 19, TABLE_ROWS = 200, NARROWEST = 2, NARROWEST_LABEL = 24, CALLERS_IN_SIGHT = 4;
const TRUNK_SHARE = 0.95;
const HINT = "Click a frame to zoom in; Escape zooms out. In the graph, arrow keys move and Enter zooms.";
const HUES = { thread: 210, user: 32, inlined: 165, kernel: 4 }, HUE_MORE = 4, HUE_LESS = 217;
const UNCHANGED = "hsl(0 0% 84%)";
const HATCHED = "repeating-linear-gradient(135deg, #ddd 0 3px, #c4c4c4 3px 6px)";
const $ = selector => document.querySelector(selector);
const view = {}; // what the URL stands for
let cursor;      // the node that the arrow keys move from

const count = number => number.toLocaleString("en");
const percent = (part, whole) => (whole ? 100 * part / whole : 0).toFixed(2) + "%";
// toFixed() alone makes 0.015 into 0.01, where the text report has 0.02.
const roundedAsText = percentage => (Math.round(100 * percentage) / 100).toFixed(2) + "%";
const signed = (number, text) => (number > 0 ? "+" : "") + text;
const label = frame => frame.name + (frame.kind === "inlined" ? " (inlined)" : "");
const size = weight => view.oldWidths ? weight.oldPeriod : weight.period;
const share = weight => roundedAsText(100 * size(weight) / size(view.event.whole) || 0);
const impact = weight => signed(weight.change,
	percent(weight.change, view.event.whole.oldPeriod || view.event.whole.period));
const amount = isDiff ? impact : share;
const magnitude = weight => isDiff ? Math.abs(weight.change) : weight.period;
const hash = text => [...text].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) >>> 0, 0);
const stepOf = node => hash(node.frame.key).toString(36);

function add(parent, tag, text = "", className = "") {
	const element = parent.appendChild(document.createElement(tag));
	element.textContent = text;
	if (className)
		element.className = className;
	return element;
}

function growth(weight) {
	if (!weight.oldPeriod)
		return weight.period ? "new" : "";
	if (!weight.period)
		return "gone";
	return signed(weight.change, (100 * weight.change / weight.oldPeriod).toFixed(1) + "%");
}

function verdict(weight, changed) {
	if (!changed)
		return "noise";
	return weight.change > 0 ? "more" : "less";
}

// The graph

function pathTo(node) {
	const path = [];
	for (; node; node = node.parent)
		path.push(node);
	return path.reverse();
}

// Only where the node moves the way that its function's real change does.
function hasChanged({ frame, total }) {
	return frame.selfChanged && frame.self.change * total.change > 0 ||
		frame.totalChanged && frame.total.change * total.change > 0;
}

const tint = (hue, strength) => `hsl(${hue} 85% ${86 - 24 * Math.sqrt(strength)}%)`;

function colour(node) {
	const { frame, total } = node;
	if (frame === MERGED)
		return HATCHED;
	if (isDiff) {
		const strength = Math.abs(total.change) / Math.max(total.period, total.oldPeriod);
		return hasChanged(node) ? tint(total.change > 0 ? HUE_MORE : HUE_LESS, strength) : UNCHANGED;
	}
	const shade = frame.shade ??= hash(frame.name);
	const saturation = frame.kind === "thread" ? 25 : 80;
	return `hsl(${HUES[frame.kind] + shade % 16} ${saturation}% ${68 + shade % 11}%)`;
}

function describe(node) {
	const { frame, total } = node;
	let name = label(frame) + (frame.dso ? ` in ${frame.dso}` : "");
	if (frame === MERGED)
		name = profile.percentLimit ? "frames below the limit" : "frames too thin to keep";
	if (!isDiff)
		return `${share(total)}, ${count(total.samples)} samples: ${name}`;
	const noise = isFunction(frame) && !hasChanged(node) ? " (noise)" : "";
	const samples = `${count(total.oldSamples)} \u2192 ${count(total.samples)} samples`;
	return `${growth(total)}${noise}, ${samples}, ${impact(total)} of the old total: ${name}`;
}

function drawGraph() {
	const { zoomed, matches, chosen } = view, graph = $("#graph");
	const width = graph.clientWidth, scale = width / (size(zoomed.total) || 1);
	const boxes = document.createDocumentFragment(), callers = pathTo(zoomed.parent);
	let rows = 0;
	view.boxes = new Map();
	const draw = (node, left, extent, row) => {
		const box = add(boxes, "div", extent >= NARROWEST_LABEL ? node.frame.name : "");
		box.style.cssText = `left:${left}px;width:${extent}px;top:${row * ROW_HEIGHT}px;` +
			`background:${colour(node)}`;
		box.classList.toggle("caller", row < callers.length);
		box.classList.toggle("match", row >= callers.length && !!matches?.(node.frame));
		box.classList.toggle("chosen", node.frame === chosen);
		Object.assign(box, { node, row, left });
		view.boxes.set(node, box);
		rows = Math.max(rows, row + 1);
	};
	callers.forEach((node, row) => draw(node, 0, width, row));
	for (const pending = [[zoomed, 0, callers.length]]; pending.length;) {
		let [node, left, row] = pending.pop();
		draw(node, left, node === zoomed ? width : size(node.total) * scale, row);
		for (const child of childrenOf(node)) {
			if (size(child.total) * scale >= NARROWEST)
				pending.push([child, left, row + 1]);
			left += size(child.total) * scale;
		}
	}
	graph.replaceChildren(boxes);
	graph.style.height = rows * ROW_HEIGHT + "px";
	if (!view.boxes.has(cursor))
		cursor = zoomed;
	view.boxes.get(cursor).classList.add("cursor");
}

// A program's start-up can put a screenful of callers above all that is worth seeing.
function firstFork(node) {
	for (;;) {
		const trunk = childrenOf(node).find(child => size(child.total) > TRUNK_SHARE * size(node.total));
		if (!view.boxes.has(trunk))
			return node;
		node = trunk;
	}
}

function moveCursor(node) {
	const graph = $("#graph"), top = view.boxes.get(node).row * ROW_HEIGHT;
	view.boxes.get(cursor)?.classList.remove("cursor");
	view.boxes.get(cursor = node).classList.add("cursor");
	if (top < graph.scrollTop || top + ROW_HEIGHT > graph.scrollTop + graph.clientHeight)
		graph.scrollTop = top - graph.clientHeight / 4;
	$("#detail").textContent = describe(node);
}

function neighbour(key) {
	const here = view.boxes.get(cursor);
	const row = [...view.boxes.values()].filter(box => box.row === here.row)
		.sort((a, b) => a.left - b.left);
	const below = cursor.children.filter(child => view.boxes.has(child))
		.sort((a, b) => size(b.total) - size(a.total));
	return {
		ArrowUp: cursor.parent,
		ArrowDown: below[0],
		ArrowLeft: row[row.indexOf(here) - 1]?.node,
		ArrowRight: row[row.indexOf(here) + 1]?.node,
	}[key];
}

// The chosen function

function drawCalls(list, title, calls, otherEnd) {
	const items = document.createDocumentFragment();
	const named = calls.filter(call => call[otherEnd]).length;
	const rest = new Weight().add(view.chosen.total);
	for (const call of calls.toSorted((a, b) => magnitude(b.total) - magnitude(a.total))) {
		const item = add(items, "li"), frame = call[otherEnd];
		add(item, "span", amount(call.total));
		Object.assign(frame ? add(item, "button", label(frame)) : add(item, "span", "(no caller)"),
			{ frame, title: frame?.dso ?? "" });
		rest.add(call.total, -1);
	}
	if (otherEnd === "callee")
		rest.add(view.chosen.innermost, -1);
	if (rest.any) {
		const item = add(items, "li");
		add(item, "span", amount(rest));
		add(item, "span", "(smaller ones, merged)");
	}
	list.previousElementSibling.textContent = `${title}: ${count(named)}${rest.any ? " and more" : ""}`;
	list.replaceChildren(items);
	list.scrollTop = 0;
}

function drawFunction() {
	const frame = view.chosen;
	$("#function").hidden = !frame;
	if (!frame)
		return;
	$("h2").textContent = label(frame);
	add($("h2"), "span", ` in ${frame.dso}: ${amount(frame.self)} self and ${amount(frame.total)} ` +
		"total, over all its stacks");
	drawCalls($("#callers"), "Callers", frame.callers, "caller");
	drawCalls($("#callees"), "Callees", frame.callees, "callee");
}

// The table

function weightColumn(key, title) {
	return {
		key, title,
		rank: sum => -magnitude(sum[key]),
		text: sum => amount(sum[key]),
		style: sum => isDiff ? verdict(sum[key], sum.frame[key + "Changed"]) : "",
	};
}

const FIGURES = isDiff ? [
	{ key: "verdict", title: "Verdict", rank: sum => -sum.frame.selfChanged,
	  text: sum => sum.self.any ? verdict(sum.self, sum.frame.selfChanged) : "",
	  style: sum => verdict(sum.self, sum.frame.selfChanged) },
	weightColumn("self", "Self"),
	{ key: "change", title: "Change", spare: true, text: sum => growth(sum.self),
	  rank: sum => -Math.abs(sum.self.change) / (Math.max(sum.self.period, sum.self.oldPeriod) || 1) },
	weightColumn("total", "Total"),
] : [
	weightColumn("self", "Self"),
	weightColumn("total", "Total"),
	{ key: "samples", title: "Samples", spare: true, rank: sum => -sum.self.samples,
	  text: sum => count(sum.self.samples) },
];
const NAME_COLUMN = { key: "name", title: "Function", rank: sum => sum.frame.name };
const COLUMNS = [...FIGURES, NAME_COLUMN,
	{ key: "binary", title: "Binary", spare: true, rank: sum => sum.frame.dso,
	  text: sum => sum.frame.dso }];

function drawTable(limit = TABLE_ROWS) {
	const { event, zoomed, matches, sort } = view, rows = document.createDocumentFragment();
	const sums = (zoomed.sums ??= sumFunctions(event, zoomed))
		.filter(sum => !matches || matches(sum.frame));
	sums.sort((a, b) => compare(sort.rank(a), sort.rank(b)) || magnitude(b.total) - magnitude(a.total));
	for (const sum of sums.slice(0, limit)) {
		const row = add(rows, "tr", "", sum.frame === view.chosen ? "chosen" : "");
		row.frame = sum.frame;
		for (const column of COLUMNS) {
			const cell = add(row, "td", column.text?.(sum), column.style?.(sum));
			cell.classList.toggle("spare", !!column.spare);
			if (column === NAME_COLUMN)
				add(cell, "button", label(sum.frame));
		}
	}
	$("tbody").replaceChildren(rows);
	const direction = FIGURES.includes(sort) ? "descending" : "ascending";
	for (const column of COLUMNS)
		column.heading.ariaSort = column === sort ? direction : null;
	$("#more").hidden = sums.length <= limit;
	$("#more").textContent = `Show more of the ${count(sums.length)} functions`;

	const { unknown } = zoomed.parent ? sumMatches(event, zoomed, () => false) : {};
	$("#scope").textContent = [
		zoomed.parent && `The functions of the zoomed frame, ${zoomed.frame.name}.`,
		!zoomed.parent && event.unlisted.any &&
			`The smallest functions, with ${share(event.unlisted)} in all, are left out.`,
		unknown?.any && `They lack the ${share(unknown)} that was merged.`,
		isDiff && "Self and Total are changes, as shares of the old total.",
	].filter(Boolean).join(" ");
}

// Search

// Plain text comes first, since C++ names are full of what a pattern would take for operators.
function parseSearch(text) {
	const [, source, flags] = /^\/(.+)\/(i?)$/.exec(text) ?? [];
	const pattern = source && new RegExp(source, flags), lower = text.toLowerCase(), known = new Map();
	const test = name => pattern ? pattern.test(name) : name.toLowerCase().includes(lower);
	return frame => frame !== ALL && frame !== MERGED &&
		(known.get(frame) ?? known.set(frame, test(frame.name)).get(frame));
}

function describeMatches() {
	const { event, zoomed, matches } = view;
	let { matched, unknown } = sumMatches(event, zoomed, matches);
	const found = event.functions.filter(matches);
	// Whatever was merged, a function's own sum is exact.
	if (!zoomed.parent && !event.unlisted.any && found.length === 1 &&
	    size(found[0].total) >= size(matched))
		[matched, unknown] = [found[0].total, new Weight()];
	const ofZoomed = `, or ${percent(size(matched), size(zoomed.total))} of the zoomed frame`;
	return `Matched: ${unknown.any ? "at least " : ""}${share(matched)}${zoomed.parent ? ofZoomed : ""}`;
}

function search(text) {
	view.matches = null;
	try {
		view.matches = text ? parseSearch(text) : null;
	} catch (error) {
		$("#matched").className = "bad";
		$("#matched").textContent = `Bad pattern. ${error.message}`;
		return;
	}
	$("#matched").className = "";
	$("#matched").textContent = text ? describeMatches() : "";
}

// The head

function describeRun(side) {
	const { taken, whole } = view.event, { seconds } = profile.recordings[side];
	const [samples, period] = isDiff && !side ? ["oldSamples", "oldPeriod"] : ["samples", "period"];
	const figure = key => count(taken[key]) + (taken[key] < whole[key] ? ` of ${count(whole[key])}` : "");
	const duration = seconds < 1 ? `${(1000 * seconds).toFixed(1)} ms` : `${seconds.toFixed(2)} s`;
	const covered = view.event.percentCovered[side];
	return `${figure(samples)} samples${seconds ? ` over ${duration}` : ""}, ` +
		`total period ${figure(period)}` +
		(covered === null ? "" : `, covering ${covered}% of the run`);
}

function drawSummary(name) {
	$("#summary").textContent = isDiff ?
		`${name}: ${growth(view.event.taken)}. Old: ${describeRun(0)}. New: ${describeRun(1)}.` :
		`${name}: ${describeRun(0)}`;
}

function drawHead() {
	const programs = [...new Set(profile.recordings.map(({ program }) => program).filter(Boolean))];
	const title = [programs.join(" \u2192 "), isDiff ? "pmuctl diff" : "pmuctl report"];
	document.title = $("h1").textContent = title.filter(Boolean).join(": ");
	$("#machines").textContent = profile.recordings.map(({ header }) => header &&
		[header.hostname, header.cpu_model, header.arch, header.kernel_release,
		 header.command?.join(" ")].filter(Boolean).join(" \u00b7 ")).filter(Boolean).join("\n");
	for (const { fact, advice, warns } of profile.caveats) {
		const item = add($("#caveats"), "li", fact);

		item.classList.toggle("note", !warns);
		add(item, "span", advice ?? "");
	}
	if (profile.percentLimit)
		add($("#caveats"), "li", `functions and frames below ${profile.percentLimit}% are left out`);
}

function drawControls() {
	const legend = isDiff ?
		[["more", tint(HUE_MORE, .5)], ["less", tint(HUE_LESS, .5)], ["within noise", UNCHANGED]] :
		Object.keys(HUES).map(kind => [kind, colour({ frame: { kind, shade: 8 } })]);
	for (const [text, background] of legend)
		add($("#legend"), "span", text).style.background = background;
	for (const event of profile.events) {
		const earlier = profile.events.filter(other => other.key && other.name === event.name).length;
		event.key = earlier ? `${event.name} #${earlier + 1}` : event.name;
		add($("#event"), "option", event.key).value = event.key;
	}
	for (const column of COLUMNS) {
		column.heading = add($("thead tr"), "th", "", column.spare ? "spare" : "");
		add(column.heading, "button", column.title).onclick = () => go({ sort: column.key });
	}
	$("#widths").parentElement.hidden = !isDiff;
}

// The URL

const choices = () => new URLSearchParams(location.hash.slice(1));

function findZoomed(root, path) {
	let node = root;
	for (const step of path.split(".")) {
		const child = childrenOf(node).find(other => stepOf(other) === step);
		if (!child)
			break;
		node = child;
	}
	return node;
}

function draw() {
	const chosen = choices(), before = view.zoomed, text = chosen.get("search") ?? "";
	const data = profile.events.find(({ key }) => key === chosen.get("event")) ?? profile.events[0];
	const event = view.event = data.read ??= readEvent(data);
	const root = chosen.has("inverted") ? event.inverted ??= invertedRoot(event) : event.root;
	view.zoomed = findZoomed(root, chosen.get("zoom") ?? "");
	view.chosen = event.functions.find(({ key }) => key === chosen.get("function"));
	view.sort = COLUMNS.find(({ key }) => key === chosen.get("sort")) ??
		COLUMNS.find(({ key }) => key === "self");
	view.oldWidths = isDiff && chosen.get("widths") === "old";

	$("#event").value = data.key;
	$("#widths").value = view.oldWidths ? "old" : "new";
	$("#inverted").checked = chosen.has("inverted");
	if ($("#search").value !== text)
		$("#search").value = text;
	$("#reset").disabled = view.zoomed === root;
	drawSummary(data.name);
	search(text);
	drawGraph();
	if (view.zoomed !== before) {
		moveCursor(view.zoomed);
		const first = view.zoomed === root ? firstFork(root) : view.zoomed;
		$("#graph").scrollTop = (view.boxes.get(first).row - CALLERS_IN_SIGHT) * ROW_HEIGHT;
	}
	$("#detail").textContent = view.zoomed === root ? HINT : describe(view.zoomed);
	drawFunction();
	drawTable();
}

function go(changes, how = "pushState") {
	const next = choices();
	for (const [key, value] of Object.entries(changes))
		value ? next.set(key, value) : next.delete(key);
	if (String(next) === String(choices()))
		return;
	history[how](null, "", "#" + next);
	draw();
}

function zoom(node) {
	if (node.frame !== MERGED)
		go({ zoom: pathTo(node).slice(1).map(stepOf).join("."),
		     function: isFunction(node.frame) && node.frame.key });
}

function choose(frame) {
	if (!frame)
		return;
	go({ function: frame.key });
	$("#close").focus({ preventScroll: true }); // what had the focus has been drawn anew
	$("#function").scrollIntoView({ block: "nearest" });
}

function pressInGraph(press) {
	if (press.altKey || press.ctrlKey || press.metaKey)
		return;
	if (press.key === "Enter" || press.key === " ")
		zoom(cursor);
	else if (press.key.startsWith("Arrow"))
		moveCursor(neighbour(press.key) ?? cursor);
	else
		return;
	press.preventDefault();
}

function pressAnywhere(press) {
	const typing = press.target === $("#search");
	if (press.key === "Escape") {
		go(typing && $("#search").value ? { search: "" } : { zoom: "", function: "" });
	} else if (press.key === "/" && !typing && !press.ctrlKey && !press.metaKey) {
		press.preventDefault();
		$("#search").select();
	}
}

function listen() {
	const on = (selector, type, act) => $(selector).addEventListener(type, act);
	on("#event", "change", ({ target }) => go({ event: target.value, zoom: "" }));
	on("#widths", "change", ({ target }) => go({ widths: target.value === "old" && "old" }));
	on("#inverted", "change", ({ target }) => go({ inverted: target.checked && "1", zoom: "" }));
	// One step back undoes a whole search, and not its last letter.
	on("#search", "input", ({ target }) =>
		go({ search: target.value }, choices().has("search") ? "replaceState" : "pushState"));
	on("#reset", "click", () => go({ zoom: "" }));
	on("#close", "click", () => go({ function: "" }));
	on("#more", "click", () => drawTable(5 * $("tbody").rows.length));
	on("#graph", "click", ({ target }) => target.node && zoom(target.node));
	on("#graph", "mouseover", ({ target }) => {
		if (target.node)
			$("#detail").textContent = target.title = describe(target.node);
	});
	on("#graph", "keydown", pressInGraph);
	on("#function", "click", ({ target }) => choose(target.frame));
	on("tbody", "click", ({ target }) => choose(target.closest("tr")?.frame));
	addEventListener("keydown", pressAnywhere);
	addEventListener("popstate", draw);
	new ResizeObserver(() => requestAnimationFrame(drawGraph)).observe($("nav"));
}

drawHead();
$("main").hidden = !profile.events.length;
if (profile.events.length) {
	drawControls();
	draw();
	listen();
}
