# refprep, then a model. Post {"image": BASE64, "expression": ["the dog on the left"]} to the graph's URL.
# The tensors pass as JSON, about 7 MB for each expression, and the answer is the model's own. inference-service.yaml avoids both.
# The URLs assume the namespace default, and an InferenceService named cgformer that speaks the v2 protocol.
apiVersion: serving.kserve.io/v1alpha1
kind: InferenceGraph
metadata:
  name: referring-segmentation
spec:
  nodes:
    root:
      routerType: Sequence
      steps:
        - name: preprocess
          # The router drops the caller's query, so the options are here. It also drops a step's reply
          # headers, which binary tensors need, so the format is oip-json: the model's request, all in JSON.
          serviceUrl: http://refprep.default.svc.cluster.local/v1/preprocess?profile=cgformer&format=oip-json&outputs=pixel_values:x,input_ids:text,attention_mask:l_mask
          data: $request
          # Otherwise an error's body would go on to the model.
          dependency: Hard
        - name: model
          serviceUrl: http://cgformer-predictor.default.svc.cluster.local/v2/models/cgformer/infer
          data: $response
          dependency: Hard
