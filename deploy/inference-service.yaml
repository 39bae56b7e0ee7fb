# A model on Triton, with refprep as its transformer. A v2 request to /v2/models/segmenter/infer, with the inputs image and
# expression, is answered with the masks on that photo. Set the model's storageUri and refprep's image first.
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata:
  name: segmenter # Also the model's name in Triton's repository.
spec:
  predictor:
    model:
      modelFormat:
        name: triton
      protocolVersion: v2
      storageUri: s3://your-bucket/model-repository
  transformer:
    containers:
      - name: kserve-container
        image: registry.example.com/refprep:latest
        # KServe adds --model_name, --predictor_host and --http_port. The model's inputs must be named as refprep's tensors are.
        # To rename them, mount a file of profiles, and add --profiles.
        args:
          - --profile=cgformer
        env:
          - name: PROTOCOL # KServe reads this one.
            value: v2
          - name: REFPREP_MAX_MEMORY
            value: 1GiB
        resources:
          requests:
            cpu: "2"
            memory: 1536Mi
          limits:
            cpu: "2"
            memory: 1536Mi # 1.5 times REFPREP_MAX_MEMORY.
        readinessProbe:
          httpGet:
            path: /readyz
            port: 8080
        securityContext:
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          capabilities:
            drop: [ALL]
