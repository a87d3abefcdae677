"""The feature types and sections that Moses knows. They are valid here, though we use only some of them."""

_TYPES = """
    BilingualNPLM BleuScoreFeature ConstrainedDecoding ControlRecombination CorrectionPattern CountNonTerms
    CoveredReferenceFeature DALM DeleteRules DesegModel Distortion DynamicCacheBasedLanguageModel EditOps
    Generation GlobalLexicalModel GlobalLexicalModelUnlimited HyperParameterAsWeight IRSTLM
    InMemoryPerSentenceOnDemandLM InputFeature KENLM LexicalReordering MaxEntLM MaxSpanFreeNonTermSource Mmsapt
    Model1Feature NeuralLM NieceTerminal OpSequenceModel OxFactoredLM OxFactoredMaxentLM OxLM OxSourceFactoredLM
    OxTreeLM PhraseBoundaryFeature PhraseDictionaryALSuffixArray PhraseDictionaryBinary
    PhraseDictionaryBitextSampling PhraseDictionaryCache PhraseDictionaryCompact PhraseDictionaryDynSuffixArray
    PhraseDictionaryDynamicCacheBased PhraseDictionaryFuzzyMatch PhraseDictionaryGroup PhraseDictionaryMemory
    PhraseDictionaryMemoryPerSentence PhraseDictionaryMemoryPerSentenceOnDemand PhraseDictionaryMultiModel
    PhraseDictionaryMultiModelCounts PhraseDictionaryOnDisk PhraseDictionaryScope3
    PhraseDictionaryTransliteration PhraseDistanceFeature PhraseLengthFeature PhraseOrientationFeature
    PhrasePairFeature PhrasePenalty ProbingPT RANDLM RDLM ReferenceComparison ReloadingLM
    RulePairUnlexicalizedSource RuleScope RuleTable SRILM SetSourcePhrase SoftMatchingFeature
    SoftSourceSyntacticConstraintsFeature SourceGHKMTreeInputMatchFeature SourceWordDeletionFeature SpanLength
    SparseHieroReorderingFeature SyntacticLanguageModel SyntaxInputWeight SyntaxRHS TargetBigramFeature
    TargetConstituentAdjacencyFeature TargetNgramFeature TargetPreferencesFeature TargetWordInsertionFeature
    TreeStructureFeature UnalignedWordCountFeature UnknownWordPenalty VW VWFeatureContextBigrams
    VWFeatureContextBilingual VWFeatureContextWindow VWFeatureSourceBagOfWords VWFeatureSourceBigrams
    VWFeatureSourceExternalFeatures VWFeatureSourceIndicator VWFeatureSourcePhraseInternal
    VWFeatureSourceSenseWindow VWFeatureSourceWindow VWFeatureTargetBigrams VWFeatureTargetIndicator
    VWFeatureTargetPhraseInternal VWFeatureTargetPhraseScores WordPenalty WordTranslationFeature
"""
MOSES_FEATURES = frozenset(_TYPES.split())

_SECTIONS = """
    alignment-output-file alternate-weight-setting always-create-direct-transopt aws b beam-threshold bl cbd cbds
    cbls cbp clean-lm-cache con config consensus-decoding context-string context-weights context-window
    continue-partial-translation cpt cube-pruning-deterministic-search cube-pruning-diversity
    cube-pruning-lazy-scoring cube-pruning-pop-limit d da daemon dd decoding-graph-backoff
    default-non-term-for-empty-range-only description disable-discarding distortion distortion-file distortion-limit
    dl dlm dlm-model dpb drop-unknown du e early-discarding-threshold early-distortion-cost edc edt f
    factor-delimiter fd feature feature-add feature-name-overwrite feature-overwrite g generation-file gl glm
    glm-feature global-lexical-file i include-lhs-in-search-graph include-segmentation-in-n-best input-factors
    input-file input-scores inputtype labeled-n-best-list lattice-hypo-set lattice-samples lex lhssg
    link-param-count lm lmbr lmbr-map-weight lmbr-p lmbr-pruning-factor lmbr-r lmbr-thetas lminimum-bayes-risk
    lmodel-dub lmodel-file lmodel-oov-feature lr mapping mark-unknown max-chart-span max-partial-trans-opt
    max-phrase-length max-trans-opt-per-coverage mbr mbr-scale mbr-size minimum-bayes-risk minlexr-memory
    minphr-memory mira monotone-at-punctuation mp mu n-best-factor n-best-list n-best-list-file n-best-list-size
    n-best-trees no-cache non-terminals osg osgx output-factors output-hypo-score output-search-graph
    output-search-graph-extended output-search-graph-hypergraph output-search-graph-pb output-search-graph-slf
    output-unknowns output-word-graph owg pb phrase-boundary-source-feature phrase-boundary-target-feature
    phrase-drop-allowed phrase-length-feature phrase-pair-feature placeholder-factor pp print-alignment-info
    print-alignment-info-in-n-best print-all-derivations print-id print-passthrough print-passthrough-in-n-best r
    recover-input-path references report-all-factors report-all-factors-in-n-best report-segmentation
    report-segmentation-enriched rule-limit s s2t-parsing-algorithm sd search-algorithm segment-time-out serial
    server server-keepalive-maxconn server-keepalive-timeout server-log server-maxconn server-maxconn-backlog
    server-port server-timeout session-cache-size session-timeout show-weights slf slm slmodel-beam slmodel-factor
    slmodel-file sort-word-alignment source-label-overlap source-word-deletion-feature spe-aln spe-src spe-trg stack
    stack-diversity start-translation-id t tall target-word-insertion-feature text-type th threads time-out tm tot
    translation-all-details translation-details translation-option-threshold tree-translation-details tt ttable-file
    ttree u unknown-lhs unknown-word-prefix unknown-word-suffix unpruned-search-graph usg v verbose version w weight
    weight-add weight-bl weight-d weight-dlm weight-e weight-file weight-generation weight-glm weight-i weight-l
    weight-lex weight-lr weight-overwrite weight-p weight-pb weight-pp weight-slm weight-t weight-u weight-w
    weight-wt wf word-translation-feature wt xb xi xml-brackets xml-input
"""
MOSES_SECTIONS = frozenset(_SECTIONS.split())  # with their short forms
