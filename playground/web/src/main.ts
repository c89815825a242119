// The page. Controls change the store, the compiler follows the store, and views follow the compiler.

import { Compiler } from "./compiler/compiler";
import { connectBinary } from "./controls/binary";
import { connectDocuments, firstDocument } from "./controls/documents";
import { connectDownload, connectOpening } from "./controls/files";
import { connectSettings } from "./controls/settings";
import { connectSharing } from "./controls/sharing";
import { InputEditor } from "./editor/input-editor";
import { connectRunForm } from "./run/form";
import { Store } from "./state/store";
import { connectGraph } from "./views/graph";
import { connectIr } from "./views/ir";
import { connectProblems } from "./views/problems";
import { connectSizes } from "./views/sizes";
import { connectStatus } from "./views/status";
import { connectTabs } from "./views/tabs";
import { connectVerdict } from "./views/verdict";
import { connectWat } from "./views/wat";

const store = new Store(firstDocument());
const editor = new InputEditor(store);
const compiler = new Compiler(store);

connectDocuments(store);
connectOpening(store);
connectSettings(store);
connectBinary(store, compiler);
connectDownload(compiler);
connectRunForm(store, compiler);

connectTabs(store);
connectWat(store, compiler, editor);
connectIr(store, compiler);
connectGraph(store, compiler);
connectSizes(compiler);
connectVerdict(store, compiler);
connectProblems(compiler, editor);
connectStatus(store, compiler);

connectSharing(store);
