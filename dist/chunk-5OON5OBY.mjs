import{createRequire as __cr}from'node:module';const require=__cr(import.meta.url);
import{printable}from"./chunk-PH3U4FR6.mjs";import{shortened}from"./chunk-SHU5TX6Y.mjs";import{createHash}from"node:crypto";import{readFileSync}from"node:fs";import{join}from"node:path";var mostBytes=8e6,levels=[{lines:200,characters:4e3},{lines:20,characters:1e3},{lines:6,characters:400},{lines:2,characters:400},{lines:0,characters:400}];function embeddedJson(data){let json="";for(let detail of levels)if(json=inDetail(data,detail),Buffer.byteLength(json)<=mostBytes)break;return json}function inDetail({timeline,...rest},{lines,characters}){let lanes=timeline.lanes.map(lane=>({...lane,bars:lane.bars.map(bar=>({...bar,evidence:bothEnds(bar.evidence,lines)}))})),shown=(_,value)=>typeof value==
"string"?shortened(printable(value),characters):value;return JSON.stringify({...rest,timeline:{...timeline,lanes}},shown).replaceAll("<",String.raw`\u003c`)}function bothEnds(evidence,most){let left=evidence.length-most;return left<=0?evidence:evidence.toSpliced(most/2,left,{text:`[${left} more left out, to keep the report small]`})}var bundleFolder=join(import.meta.dirname,import.meta.filename.endsWith(".ts")?"../../../dist":".");function renderHtml(explanation,timeline,title){let script=readFileSync(join(bundleFolder,"report-page.js"),"utf8"),style=readFileSync(join(bundleFolder,"report-page.css"),"utf8");return`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${["default-src 'none'",`script-src ${hashOf(script)}`,`style-src ${hashOf(style)}`,"img-src data:","base-uri 'none'","form-action 'none'","require-trusted-types-for 'script'"].join("; ")}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>kindguard</title>
<link rel="icon" href="data:,">
<style>${style}</style>
<body>
<p>This report needs its script, which has not run. Save the file, and open it in a browser with JavaScript.</p>
<script type="application/json" id="data">${embeddedJson({title,explanation,timeline})}</script>
<script>${script}</script>
</html>
`}var hashOf=text=>`'sha256-${createHash("sha256").update(text).digest("base64")}'`;export{renderHtml};
