; Each kind of node and record that clang and rustc write.
target triple = "wasm32-unknown-unknown"

@grid = global [2 x [3 x i32]] zeroinitializer, align 4, !dbg !40

declare void @use(ptr)

define i32 @f(i32 %n, ptr %given) !dbg !10 {
  %p = alloca [8 x i8], align 4
  %q = alloca i32, align 4, !DIAssignID !60
    #dbg_assign(i1 poison, !53, !DIExpression(), !60, ptr %q, !DIExpression(), !30)
    #dbg_declare(ptr %p, !51, !DIExpression(), !30)
    #dbg_declare(ptr %given, !55, !DIExpression(DW_OP_plus_uconst, 8), !30)
    #dbg_value(i32 %n, !50, !DIExpression(), !30)
  store i32 %n, ptr %q, align 4, !dbg !30, !DIAssignID !61
    #dbg_assign(i32 %n, !53, !DIExpression(), !61, ptr %q, !DIExpression(), !30)
  call void @use(ptr %p), !dbg !31
    #dbg_assign(i32 7, !53, !DIExpression(), !62, ptr %q, !DIExpression(), !30)
    #dbg_value(i32 %n, !52, !DIExpression(DW_OP_constu, 2, DW_OP_minus, DW_OP_stack_value), !32)
  %twice = shl i32 %n, 1, !dbg !32
    #dbg_value(i16 -1, !54, !DIExpression(DW_OP_LLVM_fragment, 16, 16), !30)
    #dbg_value(!DIArgList(i32 %n, i32 %twice), !50, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !30)
    #dbg_label(!70, !30)
  call void @use(ptr %q), !dbg !33
  ret i32 %twice, !dbg !30
}

!llvm.dbg.cu = !{!0}
!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !2, emissionKind: FullDebug)
!1 = !DIFile(filename: "part.inc", directory: "/elsewhere")
!2 = !DIFile(filename: "caf\C3\A9 \22x\22.cpp", directory: "/project")
!3 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!4 = !DINamespace(name: "space", scope: null)
!5 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "node", scope: !4, size: 64, elements: !{!6, !7, !15})
!6 = !DIDerivedType(tag: DW_TAG_member, name: "next", scope: !5, baseType: !8, size: 32)
!7 = !DIDerivedType(tag: DW_TAG_member, name: "flag", scope: !5, baseType: !3, size: 3, offset: 42, flags: DIFlagPublic | DIFlagBitField, extraData: i64 32)
!8 = !DIDerivedType(tag: DW_TAG_restrict_type, baseType: !9)
!9 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !5, size: 32)
!10 = distinct !DISubprogram(name: "f", scope: !4, file: !2, line: 3, type: !11, spFlags: DISPFlagDefinition, unit: !0)
!11 = !DISubroutineType(types: !{!3, !3, null})
!12 = distinct !DISubprogram(name: "inner", file: !2, line: 30, spFlags: DISPFlagDefinition, unit: !0)
!13 = !DILexicalBlockFile(scope: !14, file: !1, discriminator: 0)
!14 = distinct !DILexicalBlock(scope: !10, file: !2, line: 4, column: 1)
!15 = !DIDerivedType(tag: DW_TAG_variable, name: "shared", scope: !5, baseType: !3, flags: DIFlagStaticMember)
!16 = !DICompositeType(tag: DW_TAG_array_type, baseType: !3, size: 192, elements: !{!DISubrange(count: 2), !DISubrange(count: 3)})
!17 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "sign", baseType: !3, size: 32, elements: !{!DIEnumerator(name: "minus", value: -1)})
!18 = !DIDerivedType(tag: DW_TAG_typedef, name: "direction", baseType: !17)
!20 = !DICompositeType(tag: DW_TAG_structure_type, name: "Option", size: 64, elements: !{!21})
!21 = !DICompositeType(tag: DW_TAG_variant_part, scope: !20, size: 64, elements: !{!22}, discriminator: !23)
!22 = !DIDerivedType(tag: DW_TAG_member, name: "Some", scope: !21, baseType: !5, size: 64, extraData: i32 1)
!23 = !DIDerivedType(tag: DW_TAG_member, scope: !20, baseType: !3, size: 32, flags: DIFlagArtificial)
!24 = distinct !DILexicalBlock(scope: !24, file: !2)
!30 = !DILocation(line: 4, column: 7, scope: !10)
!31 = !DILocation(line: 1, scope: !13)
!32 = !DILocation(line: 31, column: 2, scope: !12, inlinedAt: !30)
!33 = distinct !DILocation(line: 5, scope: !24, inlinedAt: !33)
!40 = !DIGlobalVariableExpression(var: !41, expr: !DIExpression())
!41 = distinct !DIGlobalVariable(name: "grid", scope: !4, file: !2, line: 1, type: !16, isLocal: false, isDefinition: true)
!50 = !DILocalVariable(name: "n", arg: 1, scope: !10, file: !2, line: 3, type: !3)
!51 = !DILocalVariable(name: "p", scope: !14, file: !2, line: 4, type: !5)
!52 = !DILocalVariable(name: "less", scope: !12, file: !2, line: 30, type: !3)
!53 = !DILocalVariable(name: "q", scope: !10, file: !2, line: 4, type: !18)
!54 = !DILocalVariable(name: "half", scope: !10, file: !2, line: 4, type: !3)
!55 = !DILocalVariable(name: "option", scope: !10, file: !2, line: 4, type: !20)
!60 = distinct !DIAssignID()
!61 = distinct !DIAssignID()
!62 = distinct !DIAssignID()
!70 = !DILabel(scope: !10, name: "here", file: !2, line: 5)
